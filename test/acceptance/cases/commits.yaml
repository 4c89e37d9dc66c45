# More on writers and on Flink's commits.

- name: every-writer-shows
  tags: [store]
  keys: [d string]
  files:
    - d=1/.part-0-0.inprogress.7c1e @1m
    - d=2/_part-0.pending @1m
    - d=3/_temporary/0/ @1m
    - d=4/sub/_tmp.000000_0 @1m
    - d=5/.uncompacted-part-0 @1m
    - d=6/old._COPYING_
    - d=6/f @1m
  findings: [writing d=1, writing d=2, writing d=3, writing d=4, writing d=5, writing d=6]

- name: stale-staging-at-the-root
  keys: [d string]
  files: [_temporary/0/ @25h, d=1/f @1m]
  added: {d=1: ""}

- name: shorter-grace
  keys: [d string]
  files: [d=1/f @20m, d=1/g.tmp @20m]
  args: [--grace, 10m]
  added: {d=1: ""}
  findings: [abandoned d=1]

- name: force-does-not-register-an-empty-directory
  keys: [d string]
  files: [d=1/g._COPYING_ @1m]
  args: [--force]
  findings: [empty d=1]

- name: force-writes-no-marker
  keys: &hourly [dt string, hour string]
  properties: &flink
    partition.time-extractor.timestamp-pattern: $dt $hour:00:00
    sink.partition-commit.delay: 1 min
    sink.partition-commit.policy.kind: metastore,success-file
    sink.partition-commit.trigger: partition-time
  files: [dt=2020-08-29/hour=02/part-0 @1m]
  args: [--force]
  added: {dt=2020-08-29/hour=02: ""}
  findings: [unmarked dt=2020-08-29/hour=02]
  says: ["--watermark 2020-08-29T02:01:01Z"]

- name: no-markers
  keys: *hourly
  properties: *flink
  files: &lost [dt=2020-08-29/hour=02/part-0 @30m, dt=2020-08-29/hour=03/part-0 @20m, dt=2020-08-29/hour=03/_SUCCESS @20m]
  registered: &later {dt=2020-08-29/hour=03: ""}
  args: [--no-markers]
  added: {dt=2020-08-29/hour=02: ""}

- name: policy-without-a-marker
  keys: *hourly
  properties: {<<: *flink, sink.partition-commit.policy.kind: metastore}
  files: *lost
  registered: *later
  added: {dt=2020-08-29/hour=02: ""}

- name: custom-policy-is-not-run
  keys: *hourly
  properties: {<<: *flink, sink.partition-commit.policy.kind: "custom,success-file"}
  files: *lost
  registered: *later
  added: {dt=2020-08-29/hour=02: ""}
  marked: [dt=2020-08-29/hour=02/_SUCCESS]
  findings: [policy_not_run .]

- name: unreadable-delay
  keys: *hourly
  properties: {<<: *flink, sink.partition-commit.delay: 1 fortnight}
  files: [dt=2020-08-29/hour=01/part-0 @2h, dt=2020-08-29/hour=02/part-0 @30m, dt=2020-08-29/hour=03/part-0 @20m, dt=2020-08-29/hour=03/_SUCCESS @20m]
  registered: *later
  added: {dt=2020-08-29/hour=01: ""}
  findings: [bad_property ., unmarked dt=2020-08-29/hour=01, settling dt=2020-08-29/hour=02]
  says: [sink.partition-commit.delay, 1 fortnight]

- name: marker-name-that-leaves-the-directory
  keys: *hourly
  properties: {<<: *flink, sink.partition-commit.success-file.name: ../_DONE}
  files: *lost
  registered: *later
  added: {dt=2020-08-29/hour=02: ""}
  findings: [bad_property .]

- name: custom-extractor-waits-out-the-grace
  keys: *hourly
  properties: {<<: *flink, partition.time-extractor.kind: custom}
  files: *lost
  registered: *later
  findings: [settling dt=2020-08-29/hour=02]

- name: later-partition-outside-the-filter
  keys: *hourly
  properties: *flink
  files: *lost
  registered: *later
  args: [--expect, dt=2020-08-29/hour=02]
  added: {dt=2020-08-29/hour=02: ""}
  marked: [dt=2020-08-29/hour=02/_SUCCESS]

- name: witness-that-is-registered-elsewhere
  keys: *hourly
  properties: *flink
  files: [dt=2020-08-29/hour=02/part-0 @30m, dt=2020-08-29/hour=03/part-0 @20m, dt=2020-08-29/hour=03/_SUCCESS @20m, ../cold/f]
  registered: {dt=2020-08-29/hour=03: ../cold}
  added: {dt=2020-08-29/hour=02: ""}
  findings: [unmarked dt=2020-08-29/hour=02, conflict dt=2020-08-29/hour=03]

- name: no-marker-where-the-partition-is-not
  keys: *hourly
  properties: *flink
  files: [dt=2020-08-29/hour=02/part-0 @30m, dt=2020-08-29/hour=03/part-0 @20m, dt=2020-08-29/hour=03/_SUCCESS @20m, ../cold/f]
  registered: {dt=2020-08-29/hour=02: ../cold, dt=2020-08-29/hour=03: ""}
  findings: [conflict dt=2020-08-29/hour=02]

- name: outside-the-mark-window
  tags: [store]
  keys: *hourly
  properties: *flink
  files: *lost
  registered: {dt=2020-08-29/hour=02: "", dt=2020-08-29/hour=03: ""}
  args: [--mark-window, 25m]

- name: hold-stops-a-marker
  keys: *hourly
  properties: *flink
  files: [dt=2020-08-29/hour=02/part-0, dt=2020-08-29/hour=02/_NO_RECONCILE]
  registered: {dt=2020-08-29/hour=02: ""}
  args: [--watermark, "2021-01-01"]
  findings: [held dt=2020-08-29/hour=02]

- name: a-future-partition-overtakes-nothing
  keys: *hourly
  properties: *flink
  files: [dt=2020-08-29/hour=02/part-0 @30m, dt=2099-01-01/hour=00/part-0 @20m, dt=2099-01-01/hour=00/_SUCCESS @20m]
  registered: {dt=2099-01-01/hour=00: ""}
  findings: [settling dt=2020-08-29/hour=02]

- name: each-region-has-its-own-watermark
  keys: [region string, dt string, hour string]
  properties: *flink
  files:
    - region=eu/dt=2020-08-29/hour=02/part-0 @30m
    - region=us/dt=2020-08-29/hour=02/part-0 @30m
    - region=us/dt=2020-08-29/hour=03/part-0 @20m
    - region=us/dt=2020-08-29/hour=03/_SUCCESS @20m
  registered: {region=us/dt=2020-08-29/hour=03: ""}
  added: {region=us/dt=2020-08-29/hour=02: ""}
  marked: [region=us/dt=2020-08-29/hour=02/_SUCCESS]
  findings: [settling region=eu/dt=2020-08-29/hour=02]

- name: formatter-and-zone
  keys: *hourly
  properties:
    <<: *flink
    partition.time-extractor.timestamp-pattern: $dt$hour
    partition.time-extractor.timestamp-formatter: yyyyMMddHH
    sink.partition-commit.delay: 1 h
    sink.partition-commit.watermark-time-zone: GMT+08:00
  files: [dt=20200829/hour=08/part-0 @2h, dt=20200829/hour=09/part-0 @2h]
  args: [--watermark, "2020-08-29T02:00:00Z"]
  added: {dt=20200829/hour=08: "", dt=20200829/hour=09: ""}
  marked: [dt=20200829/hour=08/_SUCCESS]
  findings: [unmarked dt=20200829/hour=09]

- name: process-time-leaves-an-unfinished-directory-unmarked
  keys: [d string]
  properties: {sink.partition-commit.policy.kind: success-file}
  files: [d=1/part-0 @2h, d=1/.part-1.inprogress.7c1e @2h, d=2/part-0 @2m]
  added: {d=1: "", d=2: ""}
  marked: [d=2/_SUCCESS]
  findings: [abandoned d=1, unmarked d=1]
