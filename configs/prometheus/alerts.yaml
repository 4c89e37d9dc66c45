# Alerts on the daemon's /metrics or on --metrics-file. The thresholds suit the
# jobs of configs/reconcile.yaml. After a change: promtool test rules alerts_test.yaml
groups:
  - name: reconcile
    rules:
      # Only the daemon's /metrics has reconcile_build_info.
      - alert: ReconcileAbsent
        expr: absent(reconcile_build_info) and absent(reconcile_last_run_timestamp_seconds)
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

      # A table's own limit is stale-after, as a setting or a table property.
      - alert: ReconcileStale
        expr: reconcile_findings{reason="stale"} > 0
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: The latest partition of {{ $labels.table }} is older than its stale-after. Check its writer.

      # For tables with no limit of their own. Leave out monthly and finished ones by name.
      - alert: ReconcileNoNewPartition
        expr: time() - reconcile_latest_partition_timestamp_seconds{reconcile_job="recent"} > 2 * 86400
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: The latest partition of {{ $labels.table }} ended more than two days ago. Check its writer.

      # In the job that reads the last days, an old gap stops counting by itself.
      - alert: ReconcileGaps
        expr: reconcile_gaps{reconcile_job="recent"} > 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: Queries find nothing for {{ $value }} recent hours or days of {{ $labels.table }}. See reconcile status.

      # These findings do not end by themselves.
      - alert: ReconcileNeedsAttention
        expr: reconcile_findings{reason=~"conflict|bad_value|dangling|abandoned|moved|bad_property|corrupt|wrong_format|nested"} > 0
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

      - alert: ReconcileReportsLost
        expr: increase(reconcile_undelivered_reports_total[1h]) > 0
        labels:
          severity: warning
        annotations:
          summary: Reports of job {{ $labels.reconcile_job }} did not reach its {{ $labels.to }}. The log says why.

      - alert: ReconcileReloadFailed
        expr: reconcile_settings_last_reload_success == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The daemon kept its old settings, and would not start with the new ones.
