# What a run with no flags must hold back, and what it must not. Each is a sample of a kind.

# On a metastore before Hive 4, and on Glue. On Hive 4 it is month=4.
- name: padded-number-keeps-its-spelling
  tags: [types]
  keys: [year int, month int]
  files: [year=2031/month=04/f, year=2031/month=12/f]
  added: {year=2031/month=04: "", year=2031/month=12: ""}

- name: tree-deeper-than-the-keys
  keys: [day string]
  files: [day=mon/f, day=tue/shift=1/f]
  added: {day=mon: ""}
  findings: [nested day=tue/shift=1]

- name: batch-commit-that-died-halfway
  tags: [store]
  keys: [dt string]
  properties: {sink.partition-commit.policy.kind: "metastore,success-file"}
  files: [dt=1/f @2h, .staging_1700000000000/task-1-attempt-0/dt=1/g @2h, dt=2/f @2h]
  added: {dt=2: ""}
  marked: [dt=2/_SUCCESS]
  findings: [abandoned dt=1]

- name: some-of-the-data-in-a-subdirectory
  keys: [day string]
  files: [day=mon/base, day=tue/base, day=tue/1/extra]
  added: {day=mon: ""}
  findings: [nested day=tue/1]

- name: guard-nested-like-its-neighbours
  keys: [day string]
  files: [day=mon/HIVE_UNION_SUBDIR_1/f, day=tue/HIVE_UNION_SUBDIR_1/f]
  registered: {day=mon: ""}
  added: {day=tue: ""}

- name: backup-of-a-day
  keys: [dt string]
  files: [dt=2030-03-01/f, dt=2030-03-02/f, dt=2030-03-02_bak/f, dt=2030-03-03/f]
  registered: {dt=2030-03-01: "", dt=2030-03-02: ""}
  added: {dt=2030-03-03: ""}
  findings: [bad_value dt=2030-03-02_bak]

# Databricks opens a write with _started_<id> and closes it with _committed_<id>. Parts appear under their final names in between.
- name: databricks-write-that-has-not-committed
  tags: [store]
  keys: [dt string]
  files:
    - dt=2030-03-01/_started_7101
    - dt=2030-03-01/part-00000-tid-7101-aa.c000.csv
    - dt=2030-03-01/_committed_7101
    - dt=2030-03-02/_started_7102 @3m
    - dt=2030-03-02/part-00000-tid-7102-bb.c000.csv @1m
  added: {dt=2030-03-01: ""}
  findings: [writing dt=2030-03-02]

# rclone writes <name>.<8 hex>.partial, and renames it when it is whole.
- name: upload-under-a-temporary-name
  tags: [store]
  keys: [dt string]
  files: [dt=1/sales.csv, dt=2/sales.csv.9c41e07b.partial @1m]
  added: {dt=1: ""}
  findings: [writing dt=2]

# Flink would have committed five hours ago, and the stream never pauses.
- name: process-time-partition-that-is-never-quiet
  tags: [store]
  keys: [dt string]
  properties:
    sink.partition-commit.policy.kind: metastore
    sink.partition-commit.trigger: process-time
    sink.partition-commit.delay: 0 s
  files:
    - dt=today/part-a-0-0 @5h
    - dt=today/part-a-0-1 @2h
    - dt=today/part-a-0-2 @1m
    - dt=today/.part-a-0-3.inprogress.5b1e @40s
  added: {dt=today: ""}

- name: null-directory-beside-a-date-tree
  tags: [names]
  keys: [dt string]
  files: [2030/03/01/f, __HIVE_DEFAULT_PARTITION__/f]
  args: [--layout, "{y}/{m}/{d}", --value, "dt={y}-{m}-{d}"]
  added: {dt=2030-03-01: 2030/03/01, dt=__HIVE_DEFAULT_PARTITION__: __HIVE_DEFAULT_PARTITION__}

# One missing value makes pandas hold whole numbers as floats, and Dask names the directories so.
- name: whole-number-written-as-a-float
  tags: [types]
  keys: [shop int]
  files: [shop=7.0/f, shop=12.0/f, shop=2.5/f]
  added: {shop=7: shop=7.0, shop=12: shop=12.0}
  findings: [bad_value shop=2.5]
