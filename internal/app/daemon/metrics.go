package daemon

import (
	"context"
	"time"

	"github.com/hivereconcile/hive-reconcile/internal/app/metrics"
	"github.com/hivereconcile/hive-reconcile/internal/domain/throttle"
)

// saveRest follows each write of the metrics file, so that the turns of many jobs share the next one.
const saveRest = 10 * time.Second

// openMetricsFile goes on from the file's values, and proves that it can be written.
func (d *daemon) openMetricsFile(path string) error {
	if path == "" {
		return nil
	}
	if err := d.metrics.Load(path); err != nil {
		return err
	}
	return d.metrics.Save(path)
}

// moveMetricsFile proves that a reload's new file is ours to replace, and can be written.
func (d *daemon) moveMetricsFile(old, path string) error {
	if path == "" || path == old {
		return nil
	}
	if err := new(metrics.Store).Load(path); err != nil {
		return err
	}
	return d.metrics.Save(path)
}

// metricsChanged asks for a write of the file, and does not wait for it.
func (d *daemon) metricsChanged() {
	select {
	case d.unsaved <- struct{}{}:
	default:
	}
}

// keepSaving answers metricsChanged until ctx ends.
func (d *daemon) keepSaving(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-d.unsaved:
			d.saveMetrics()
			_ = throttle.Sleep(ctx, saveRest)
		case <-ctx.Done():
		}
	}
}

// saveMetrics first forgets the jobs that are gone, whose last runs may have ended since the reload.
func (d *daemon) saveMetrics() {
	config := d.current.Load()
	d.metrics.KeepJobs(config.jobNames())
	if d.board != nil {
		d.board.KeepJobs(config.jobNames())
	}
	if config.MetricsFile == "" {
		return
	}
	if err := d.metrics.Save(config.MetricsFile); err != nil {
		d.log().Error("metrics not saved", "error", err.Error())
	}
}
