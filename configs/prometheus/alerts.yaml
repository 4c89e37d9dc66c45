# Alerts on the daemon's /metrics or on --metrics-file. The thresholds suit the
# jobs of configs/reconcile.yaml. After a change: promtool test rules alerts_test.yaml
groups:
  - name: reconcile
    rules:
      - alert: ReconcileAbsent
        expr: absent(reconcile_build_info)
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: No metrics come from reconcile. Check the daemon, or the metrics file.

      # A metrics file keeps its last values when the timer stops.
      - alert: ReconcileNotRunning
        expr: >-
          time() - reconcile_last_run_timestamp_seconds{reconcile_job="recent"} > 30 * 60
          or time() - reconcile_last_run_timestamp_seconds > 26 * 3600
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Job {{ $labels.reconcile_job }} is overdue on {{ $labels.table }}.

      - alert: ReconcileFailing
        expr: reconcile_last_run_success == 0
        for: 30m
        labels:
          severity: critical
        annotations:
          summary: Job {{ $labels.reconcile_job }} fails on {{ $labels.table }}, or refuses it. The log says why.

      # Only a job with dry-run, which watches and does not repair, has missing partitions.
      - alert: ReconcilePartitionsMissing
        expr: reconcile_partitions_missing > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Queries cannot see {{ $value }} partitions of {{ $labels.table }}.

      - alert: ReconcileWaitingTooLong
        expr: reconcile_oldest_waiting_age_seconds > 24 * 3600
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: A directory of {{ $labels.table }} still waits a day after its last write. See reconcile status.

      # These findings do not end by themselves.
      - alert: ReconcileNeedsAttention
        expr: reconcile_findings{reason=~"conflict|bad_value|dangling|abandoned"} > 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.table }} has findings of the kind {{ $labels.reason }}. See reconcile doctor."

      - alert: ReconcileFallingBehind
        expr: increase(reconcile_runs_skipped_total[1h]) > 3
        labels:
          severity: warning
        annotations:
          summary: Job {{ $labels.reconcile_job }} takes longer on {{ $labels.table }} than its schedule allows.

      - alert: ReconcileReloadFailed
        expr: reconcile_settings_last_reload_success == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The daemon kept its old settings, and would not start with the new ones.
