package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
)

// printReport writes Markdown. The delayed pass may be empty.
func printReport(w io.Writer, direct, delayed results, latency time.Duration) {
	added := fmt.Sprintf("With %d ms added", latency.Milliseconds())
	printPass(w, "On loopback", direct, []string{"Peak memory", "CPU: own", "HDFS or MinIO", "Metastore", "Database"}, costs)
	printPass(w, added, delayed, []string{"NameNode calls or S3 requests", "Metastore calls", "New connections"}, calls)
	printHeading(w, "Targets", "Row", "Target", "On loopback", added)
	for _, t := range targets {
		a, b := t.judge(direct, t.direct), t.judge(delayed, t.delayed)
		if a != "" || b != "" {
			printLine(w, t.row, t.what, a, b)
		}
	}
}

func printPass(w io.Writer, title string, pass results, columns []string, details func(series) []string) {
	if len(pass) == 0 {
		return
	}
	printHeading(w, title, append([]string{"Work", "By", "Median", "Range", "Runs", "Ratio"}, columns...)...)
	runs, disturbed := 0, 0
	for _, r := range pass {
		work := r.title
		for _, s := range r.series {
			printLine(w, append([]string{work, s.name, seconds(median(s, elapsed)), spread(s), strconv.Itoa(len(s.samples)),
				fmt.Sprintf("%.2f", median(s, elapsed).Seconds()/median(r.series[0], elapsed).Seconds())}, details(s)...)...)
			work = ""
			for _, run := range s.samples {
				if runs++; run.disturbed {
					disturbed++
				}
			}
		}
	}
	if disturbed > 0 {
		fmt.Fprintf(w, "\n%d of these %d runs began before the machine was idle.\n", disturbed, runs)
	}
}

func spread(s series) string {
	times := sorted(s, elapsed)
	if len(times) == 1 {
		return ""
	}
	return strings.TrimSuffix(seconds(times[0]), " s") + "–" + seconds(times[len(times)-1])
}

func costs(s series) []string {
	peak := ""
	if bytes := highest(s, resident); bytes > 0 {
		peak = commas((bytes+5e5)/1e6) + " MB"
	}
	cpu := func(field func(sample) time.Duration) string {
		if highest(s, field) == 0 {
			return ""
		}
		return fmt.Sprintf("%.2f s", median(s, field).Seconds())
	}
	return []string{
		peak,
		cpu(ownCPU),
		cpu(func(s sample) time.Duration { return s.storageCPU }),
		cpu(func(s sample) time.Duration { return s.metastoreCPU }),
		cpu(func(s sample) time.Duration { return s.databaseCPU }),
	}
}

func calls(s series) []string {
	return []string{
		commas(median(s, storageCalls)),
		commas(median(s, func(s sample) int64 { return s.metastore.calls })),
		commas(median(s, func(s sample) int64 { return s.storage.connections + s.metastore.connections })),
	}
}

func printHeading(w io.Writer, title string, columns ...string) {
	fmt.Fprintf(w, "\n### %s\n\n", title)
	printLine(w, columns...)
	fmt.Fprintln(w, "|"+strings.Repeat(" --- |", len(columns)))
}

func printLine(w io.Writer, cells ...string) { fmt.Fprintln(w, "|", strings.Join(cells, " | "), "|") }

func seconds(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%.3f s", d.Seconds())
	case d < 10*time.Second:
		return fmt.Sprintf("%.2f s", d.Seconds())
	default:
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
}

func commas[T int | int64](n T) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", commas(n/1000), n%1000)
}
