package main

import (
	"io"
	"log/slog"

	"github.com/hivereconcile/hive-reconcile/internal/app/settings"
	"github.com/hivereconcile/hive-reconcile/internal/app/terminal"
)

// newLog returns the log that the settings ask for.
func newLog(out io.Writer, process settings.Process) *slog.Logger {
	options := &slog.HandlerOptions{Level: process.LogLevel}
	if process.LogFormat == settings.FormatJSON {
		return slog.New(slog.NewJSONHandler(terminal.JSONWriter(out), options))
	}
	return slog.New(slog.NewTextHandler(out, options))
}
