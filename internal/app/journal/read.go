package journal

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/hivereconcile/hive-reconcile/internal/app/saved"
)

// maxRecentBytes bounds what one call of Recent reads.
const maxRecentBytes = 64 << 20

// Recent returns at most limit of the latest reports, newest first. It passes over
// a file that is no report, and one that would take it past 64 MiB in all.
func Recent(dir string, limit int) ([]saved.Report, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot read --report-dir: %w", err)
	}
	var reports []saved.Report
	budget := int64(maxRecentBytes)
	for _, entry := range slices.Backward(entries) {
		if len(reports) == limit {
			break
		}
		if _, isReport := endedAt(entry); !isReport {
			continue
		}
		info, err := entry.Info()
		if err != nil || info.Size() > budget {
			continue
		}
		budget -= info.Size()
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if os.IsNotExist(err) {
			continue // pruned meanwhile
		}
		if err != nil {
			return reports, fmt.Errorf("cannot read --report-dir: %w", err)
		}
		if report, isReport := saved.ReadToShow(content); isReport {
			reports = append(reports, report)
		}
	}
	return reports, nil
}
