# The cases that define the product. The type Case in ../case.go describes the fields, and docs/rules.md the rules.

- name: lost-hours
  tags: [tables, store]
  kind: MANAGED_TABLE
  keys: &hourly [dt string, hour string]
  properties: &flink
    connector: HiveCatalog
    partition.time-extractor.timestamp-pattern: $dt $hour:00:00
    sink.partition-commit.delay: 1 min
    sink.partition-commit.policy.kind: metastore,success-file
    sink.partition-commit.trigger: partition-time
    sink.rolling-policy.check-interval: 30s
    sink.rolling-policy.rollover-interval: 1min
    sink.rolling-policy.file-size: 1MB
  files:
    - dt=2020-08-29/hour=00/part-0-0 @6h
    - dt=2020-08-29/hour=00/_SUCCESS @6h
    - dt=2020-08-29/hour=01/part-0-1 @5h
    - dt=2020-08-29/hour=01/_SUCCESS @5h
    - dt=2020-08-29/hour=02/part-0-2 @4h
    - dt=2020-08-29/hour=03/part-0-3 @3h
    - dt=2020-08-29/hour=04/part-0-4 @2h
    - dt=2020-08-29/hour=04/_SUCCESS @2h
  registered: {dt=2020-08-29/hour=00: "", dt=2020-08-29/hour=01: "", dt=2020-08-29/hour=04: "", dt=2020-08-29/hour=05: ""}
  added: {dt=2020-08-29/hour=02: "", dt=2020-08-29/hour=03: ""}
  marked: [dt=2020-08-29/hour=02/_SUCCESS, dt=2020-08-29/hour=03/_SUCCESS]
  findings: [dangling dt=2020-08-29/hour=05]

- name: lost-hours-laid-out-a-moment-ago
  tags: [store]
  keys: *hourly
  properties: *flink
  files: [dt=2020-08-29/hour=02/part-0-2 @0s, dt=2020-08-29/hour=03/part-0-3 @0s, dt=2020-08-29/hour=04/part-0-4 @0s]
  registered: {dt=2020-08-29/hour=04: ""}
  added: {dt=2020-08-29/hour=02: "", dt=2020-08-29/hour=03: ""}
  findings: [unmarked dt=2020-08-29/hour=02, unmarked dt=2020-08-29/hour=03, unmarked dt=2020-08-29/hour=04]

# Names and values

- name: escaped-values
  tags: [names, store]
  keys: [v string]
  files: ["v=10%3A30/f", "v=a%2Fb/f", "v=x 1%3A2/f"]
  added: {"v=10%3A30": "", "v=a%2Fb": "", "v=x 1%3A2": ""}

- name: raw-special-characters
  tags: [names, store]
  keys: [v string]
  files: ["v=a#b/f", "v=o'k/f", "v=a=b/f"]
  added: {"v=a%23b": "v=a#b", "v=o%27k": "v=o'k", "v=a%3Db": "v=a=b"}

- name: raw-special-characters-already-registered
  tags: [names]
  keys: [v string]
  files: ["v=a#b/f", "v=new/f"]
  registered: {"v=a%23b": "v=a#b"}
  added: {v=new: ""}

- name: not-url-decoding
  tags: [names, store]
  keys: [v string]
  files: ["v=a+b/f", "v=a b/f", "v=5%/f", "v=c%20d/f"]
  added: {"v=a+b": "", "v=a b": "", "v=5%25": "v=5%", "v=c d": "v=c%20d"}

- name: other-scripts
  tags: [names, store]
  keys: [city string]
  files: [city=東京/f, city=Zürich/f]
  added: {city=東京: "", city=Zürich: ""}

- name: key-in-another-case
  tags: [names]
  keys: [day string]
  files: [Day=A/f, day=b/f]
  added: {day=A: Day=A, day=b: ""}

- name: key-that-starts-with-underscore
  tags: [names]
  keys: [_k string]
  files: [_k=1/f, _logs/f]
  added: {_k=1: ""}

- name: null-partition-on-a-number
  tags: [types]
  keys: [n int]
  files: [n=1/f, n=__HIVE_DEFAULT_PARTITION__/f]
  added: {n=1: "", n=__HIVE_DEFAULT_PARTITION__: ""}

- name: value-of-the-wrong-type
  keys: [n int]
  files: [n=1/f, n=old/f, n=99999999999/f]
  added: {n=1: ""}
  findings: [bad_value n=old, bad_value n=99999999999]

- name: empty-value
  keys: [v string]
  files: [v=/f, v=a/f]
  added: {v=a: ""}
  findings: [bad_value v=]

- name: padded-number-already-registered
  tags: [types]
  keys: [h int]
  files: [h=07/f, h=08/f]
  registered: {h=7: h=07}
  added: {h=8: h=08}

- name: padded-strings-differ
  tags: [names]
  keys: [h string]
  files: [h=07/f, h=7/f]
  added: {h=07: "", h=7: ""}

- name: two-directories-one-partition
  keys: [h int]
  files: [h=02/f, h=2/f, h=3/f]
  added: {h=3: ""}
  findings: [conflict h=02, conflict h=2]

- name: directory-owned-by-another-partition
  tags: [names]
  keys: [d string]
  files: [d=2/f, d=3/f]
  registered: {d=1: d=2}
  added: {d=3: ""}
  findings: [conflict d=2]

# The shape of the tree

- name: strays-do-not-stop-the-run
  tags: [store]
  keys: [a string, b string]
  files: [a=1/b=1/f, a=1/notes.txt, backup/a=9/b=9/f, b=5/a=5/f, +tmp/a=7/b=7/f]
  added: {a=1/b=1: ""}
  findings: [stray a=1/notes.txt, stray backup, stray b=5, stray +tmp]

- name: half-built-tree
  tags: [store]
  keys: [a string, b string]
  files: [a=1/b=1/f, a=2/, a=3/b=1/]
  added: {a=1/b=1: ""}
  findings: [empty a=3/b=1]

- name: allow-empty
  tags: [store]
  keys: [d string]
  files: [d=1/, d=2/f !0]
  args: [--allow-empty]
  added: {d=1: "", d=2: ""}

- name: empty-but-marked-complete
  tags: [store]
  keys: [d string]
  files: [d=1/_SUCCESS]
  added: {d=1: ""}

- name: data-in-union-subdirectories
  tags: [store]
  keys: [d string]
  files: [d=1/HIVE_UNION_SUBDIR_1/000000_0]
  added: {d=1: ""}
  findings: [nested d=1/HIVE_UNION_SUBDIR_1]

- name: bare-values
  keys: [dt_ int]
  files: [20200305/f, 20200306/f, _tmp/f]
  registered: {dt_=20200305: "20200305"}
  args: [--layout, "{dt_}"]
  added: {dt_=20200306: "20200306"}

- name: data-outside-the-table-location
  keys: [dt_ int]
  location: ../warehouse
  files: [20200305/f]
  args: [--root, "{root}", --layout, "{dt_}"]
  added: {dt_=20200305: "20200305"}

- name: date-spread-over-directories
  tags: [names]
  keys: *hourly
  files: [2024/03/09/07/f]
  args: [--layout, "{y}/{m}/{d}/{hour}", --value, "dt={y}-{m}-{d}"]
  added: {dt=2024-03-09/hour=07: 2024/03/09/07}

- name: a-layout-is-never-guessed
  keys: [dt string]
  files: [2024/03/09/f]
  findings: [stray 2024]

- name: where-narrows-adds-and-drops
  keys: *hourly
  files: [dt=2020-08-28/hour=23/f, dt=2020-08-29/hour=00/f]
  registered: {dt=2020-08-27/hour=00: ""}
  args: [--where, dt>=2020-08-29, --drop-dangling]
  added: {dt=2020-08-29/hour=00: ""}

- name: until
  keys: [dt string]
  files: [dt=20200828/f, dt=20200829/f, dt=20200830/f]
  args: [--since, "2020-08-28T18:00:00Z", --until, "2020-08-30"]
  added: {dt=20200828: "", dt=20200829: ""}

- name: held
  tags: [store]
  keys: [a string, b string]
  files: [a=1/b=1/f, a=1/b=2/f, a=1/b=2/_NO_RECONCILE, a=2/_NO_RECONCILE, a=2/b=1/f]
  registered: {a=2/b=9: ""}
  args: [--force, --drop-dangling]
  added: {a=1/b=1: ""}
  findings: [held a=1/b=2, held a=2]

- name: unreadable-is-not-empty
  tags: [store]
  keys: [a string, b string]
  files: [a=1/b=1/f, a=2/b=1/f]
  locked: [a=2]
  registered: {a=2/b=1: "", a=2/b=2: ""}
  args: [--drop-dangling]
  exit: 3
  added: {a=1/b=1: ""}
  findings: [unreadable a=2]

# Writers at work

- name: files-still-being-written
  tags: [store]
  keys: [d string]
  files:
    - d=1/f
    - d=2/f @2m
    - d=2/g._COPYING_ @1m
    - d=3/events.1.tmp @1m
    - d=4/.hive-staging_hive_1/-ext-10000/000000_0 @1m
  added: {d=1: ""}
  findings: [writing d=2, writing d=3, writing d=4]

- name: batch-job-in-mid-commit
  tags: [store]
  keys: [d string]
  files: [d=1/f, _temporary/0/ @20m, d=2/part-00000 @1m]
  added: {d=1: ""}
  findings: [writing d=2]

- name: copy-delivers-the-marker-first
  keys: [d string]
  files: [d=1/_SUCCESS @1m, d=1/part-0._COPYING_ @1m]
  findings: [writing d=1]

- name: expected-but-still-waiting
  keys: [d string]
  files: [.spark-staging-7/ @40m, d=1/f, d=2/f @1m]
  args: [--expect, d=2]
  exit: 6
  findings: [writing d=2]

- name: expected-and-forced
  keys: [d string]
  files: [.spark-staging-7/ @40m, d=1/f, d=2/f @1m]
  args: [--expect, d=2, --force]
  added: {d=2: ""}

- name: abandoned-file-does-not-block-for-ever
  keys: [d string]
  files: [d=1/part-0-0, d=1/.part-0-1.inprogress.7c1e]
  added: {d=1: ""}
  findings: [abandoned d=1]

- name: fresh-data-on-a-plain-table
  keys: [d string]
  files: [d=1/f @0s]
  added: {d=1: ""}

- name: settle
  tags: [store]
  keys: [d string]
  files: [d=1/f @20m, d=2/f @2m, d=3/f @1m, d=3/_SUCCESS @1m]
  args: [--settle, 10m]
  added: {d=1: "", d=3: ""}
  findings: [settling d=2]

- name: require-marker
  tags: [store]
  keys: [d string]
  files: [d=1/f @1h, d=1/_SUCCESS @1h, d=2/f @1h, d=3/f @3h, _SUCCESS @2h]
  args: [--require-marker]
  added: {d=1: "", d=3: ""}
  findings: [no_marker d=2]

# Flink commits

- name: idle-stream-tail-is-registered-but-not-marked
  keys: *hourly
  properties: *flink
  files: [dt=2020-08-29/hour=04/part-0-4 @5h, dt=2020-08-29/hour=04/_SUCCESS @5h, dt=2020-08-29/hour=05/part-0-5 @4h]
  registered: {dt=2020-08-29/hour=04: ""}
  added: {dt=2020-08-29/hour=05: ""}
  findings: [unmarked dt=2020-08-29/hour=05]

- name: operator-states-the-watermark
  keys: *hourly
  properties: *flink
  files: [dt=2020-08-29/hour=05/part-0-5 @4h, dt=2020-08-29/hour=06/part-0-6 @3h]
  args: [--watermark, "2020-08-29T06:00:00Z"]
  added: {dt=2020-08-29/hour=05: "", dt=2020-08-29/hour=06: ""}
  marked: [dt=2020-08-29/hour=05/_SUCCESS]
  findings: [unmarked dt=2020-08-29/hour=06]

- name: backfill-in-progress
  keys: *hourly
  properties: *flink
  files: [dt=2020-08-29/hour=02/part-0-2 @5m]
  findings: [settling dt=2020-08-29/hour=02]

- name: replay-is-not-vouched-for-by-old-markers
  keys: *hourly
  properties: *flink
  files: [dt=2020-08-29/hour=02/part-0-2 @5m, dt=2020-08-29/hour=04/part-0-4, dt=2020-08-29/hour=04/_SUCCESS]
  registered: {dt=2020-08-29/hour=04: ""}
  added: {dt=2020-08-29/hour=02: ""}
  findings: [unmarked dt=2020-08-29/hour=02]

- name: partition-from-the-future
  keys: *hourly
  properties: *flink
  files: [dt=2099-01-01/hour=00/part-0-0]
  findings: [not_due dt=2099-01-01/hour=00]

- name: commit-stopped-between-its-two-steps
  tags: [store]
  keys: *hourly
  properties: *flink
  files: [dt=2020-08-29/hour=02/part-0-2 @4h, dt=2020-08-29/hour=03/part-0-3 @3h, dt=2020-08-29/hour=03/_SUCCESS @3h]
  registered: {dt=2020-08-29/hour=02: "", dt=2020-08-29/hour=03: ""}
  marked: [dt=2020-08-29/hour=02/_SUCCESS]

- name: uncompacted-data-withholds-the-marker
  keys: *hourly
  properties: *flink
  files:
    - dt=2020-08-29/hour=02/compacted-part-0-1 @4h
    - dt=2020-08-29/hour=02/.uncompacted-part-0-2 @4h
    - dt=2020-08-29/hour=03/compacted-part-0-3 @3h
    - dt=2020-08-29/hour=03/_SUCCESS @3h
  registered: {dt=2020-08-29/hour=03: ""}
  added: {dt=2020-08-29/hour=02: ""}
  findings: [unmarked dt=2020-08-29/hour=02, abandoned dt=2020-08-29/hour=02]

- name: process-time-with-its-own-marker-name
  tags: [store]
  keys: [d string]
  properties:
    sink.partition-commit.delay: 1 h
    sink.partition-commit.policy.kind: metastore,success-file
    sink.partition-commit.success-file.name: _DONE
  files: [d=1/part-0-0 @2h, d=2/part-0-1 @30m]
  added: {d=1: ""}
  marked: [d=1/_DONE]
  findings: [settling d=2]

- name: our-own-marker-does-not-vouch
  keys: *hourly
  properties: *flink
  files:
    - dt=2020-08-29/hour=02/part-0-9 @5m
    - dt=2020-08-29/hour=03/part-0-3 @4h
    - dt=2020-08-29/hour=04/part-0-4 @3h
    - dt=2020-08-29/hour=04/_SUCCESS @3h
  registered: {dt=2020-08-29/hour=04: ""}
  added: {dt=2020-08-29/hour=02: "", dt=2020-08-29/hour=03: ""}
  marked: [dt=2020-08-29/hour=03/_SUCCESS]
  findings: [unmarked dt=2020-08-29/hour=02]

- name: no-marker-on-a-partition-being-reloaded
  keys: *hourly
  properties: *flink
  files:
    - dt=2020-08-29/hour=02/part-0 @5m
    - dt=2020-08-29/hour=02/part-1._COPYING_ @5m
    - dt=2020-08-29/hour=10/part-0-9 @1m
    - dt=2020-08-29/hour=10/_SUCCESS @1m
  registered: {dt=2020-08-29/hour=02: "", dt=2020-08-29/hour=10: ""}
  findings: [unmarked dt=2020-08-29/hour=02]

# Registered partitions with no directory

- name: custom-location-is-healthy
  tags: [drops, store]
  keys: [d string]
  files: [../cold/x/f, d=2/f]
  registered: {d=1: ../cold/x}
  args: [--drop-dangling]
  added: {d=2: ""}

- name: drop-dangling
  tags: [drops, store]
  kind: MANAGED_TABLE
  keys: [d string]
  files: [d=1/f]
  registered: {d=1: "", d=2: ""}
  args: [--drop-dangling]
  dropped: [d=2]

- name: drop-over-the-limit
  keys: [d string]
  files: [d=1/f]
  registered: {d=1: "", d=2: "", d=3: ""}
  args: [--drop-dangling, --max-drop, "1"]
  exit: 5
  refused: too_many_drops
  findings: [dangling d=2, dangling d=3]

- name: root-is-gone
  tags: [store]
  keys: [d string]
  registered: {d=1: ""}
  args: [--drop-dangling]
  exit: 5
  refused: root_missing
  findings: [dangling .]

# Kinds of table

- name: flink-generic-table
  tags: [tables]
  properties: {is_generic: "true", flink.schema.0.name: id, flink.schema.0.data-type: INT}
  files: [d=1/f]
  exit: 5
  refused: flink_generic

- name: iceberg-table
  tags: [tables]
  properties: {table_type: ICEBERG, metadata_location: /nowhere/1.metadata.json}
  files: [data/d=1/f]
  exit: 5
  refused: table_format

- name: plain-table-over-delta-files
  tags: [store]
  keys: [d string]
  files: [_delta_log/00000000000000000000.json, d=1/f]
  exit: 5
  refused: table_format

- name: view
  tags: [tables]
  kind: VIRTUAL_VIEW
  exit: 5
  refused: view

- name: switched-off
  keys: [d string]
  properties: {reconcile.enabled: "false"}
  files: [d=1/f]
  exit: 5
  refused: disabled

- name: add-over-the-limit
  keys: [d string]
  files: [d=1/f, d=2/f]
  args: [--max-add, "1"]
  exit: 5
  refused: too_many_adds

- name: not-partitioned
  tags: [tables]
  files: [f]
  exit: 5
  refused: not_partitioned

- name: dry-run
  keys: [d string]
  files: [d=1/f]
  args: [--dry-run]

- name: check
  keys: [d string]
  files: [d=1/f]
  args: [--check]
  exit: 4
