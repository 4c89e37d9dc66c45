package journal

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/hivereconcile/hive-reconcile/internal/app/report"
)

// maxRecentBytes bounds what one call of Recent reads.
const maxRecentBytes = 64 << 20

// Recent returns at most limit of the latest reports, newest first. It passes over
// a file that is no report, and one that would take it past 64 MiB in all.
func Recent(dir string, limit int) ([]report.Document, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot read --report-dir: %w", err)
	}
	var documents []report.Document
	budget := int64(maxRecentBytes)
	for _, entry := range slices.Backward(entries) {
		if len(documents) == limit {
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
			return documents, fmt.Errorf("cannot read --report-dir: %w", err)
		}
		var document report.Document
		if json.Unmarshal(content, &document) == nil && document.Version == report.Version {
			documents = append(documents, document)
		}
	}
	return documents, nil
}
