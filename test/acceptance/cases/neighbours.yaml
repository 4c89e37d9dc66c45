# A new directory is held against the table's other partitions. Those named guard-… must go in.

# Values

- name: backup-of-an-hour
  keys: &hourly [dt string, hour string]
  files: [dt=2030-03-02/hour=04/f, dt=2030-03-02/hour=05/f, dt=2030-03-02/hour=05.orig/f, dt=2030-03-02/hour=all/f]
  registered: {dt=2030-03-02/hour=04: ""}
  added: {dt=2030-03-02/hour=05: "", dt=2030-03-02/hour=all: ""}
  findings: [bad_value dt=2030-03-02/hour=05.orig]
  says: [count twice, --force]

- name: backup-of-a-whole-day-is-told-once
  keys: *hourly
  files: [dt=20300302/hour=00/f, dt=20300302/hour=01/f, dt=old_20300302/hour=00/f, dt=old_20300302/hour=01/f]
  added: {dt=20300302/hour=00: "", dt=20300302/hour=01: ""}
  findings: [bad_value dt=old_20300302]

- name: backup-that-is-expected
  keys: [dt string]
  files: [dt=2030-03-01/f, dt=2030-03-01 (1)/f]
  registered: {dt=2030-03-01: ""}
  args: [--expect, dt=2030-03-01 (1)]
  exit: 6
  findings: [bad_value dt=2030-03-01 (1)]

- name: backup-that-is-forced
  keys: [dt string]
  files: [dt=2030-03-01/f, dt=2030-03-01_bak/f]
  registered: {dt=2030-03-01: ""}
  args: [--force]
  added: {dt=2030-03-01_bak: ""}

- name: guard-words-among-times
  keys: [day string]
  files: [day=2030-03-01/f, day=latest/f, day=wk12/f, day=__HIVE_DEFAULT_PARTITION__/f]
  registered: {day=2030-03-01: ""}
  added: {day=latest: "", day=wk12: "", day=__HIVE_DEFAULT_PARTITION__: ""}

- name: guard-extra-text-is-the-tables-way
  keys: [dt string]
  files: [dt=2030-03-01/f, dt=2030-03-01_pm/f, dt=2030-03-02/f, dt=2030-03-02_pm/f]
  registered: {dt=2030-03-01: "", dt=2030-03-01_pm: "", dt=2030-03-02: ""}
  added: {dt=2030-03-02_pm: ""}

- name: guard-extra-text-among-other-numbers
  keys: [shop string]
  files: [shop=11/f, shop=12/f, shop=12_annex/f]
  added: {shop=11: "", shop=12: "", shop=12_annex: ""}

# Subdirectories

- name: subdirectory-where-the-registered-have-none
  keys: [d string]
  files: [d=1/f, d=2/extra/f, d=3/f]
  registered: {d=1: ""}
  args: [--expect, d=2]
  exit: 6
  findings: [nested d=2/extra]

- name: missing-key-in-every-directory
  keys: [d string]
  files: [d=1/h=1/f, d=2/h=1/f]
  findings: [nested d=1/h=1, nested d=2/h=1]

- name: guard-restored-tree-that-is-all-nested
  keys: [d string]
  files: [d=1/1/f, d=2/1/f]
  added: {d=1: "", d=2: ""}
  findings: [nested d=1/1, nested d=2/1]

- name: guard-keys-below-as-in-the-registered
  keys: [d string]
  files: [d=1/h=1/f, d=2/h=1/f]
  registered: {d=1: ""}
  added: {d=2: ""}

- name: parent-of-what-a-publisher-registers
  keys: [d string]
  files: [d=1/run=7/f, d=2/run=3/f, d=3/run=1/f, d=4/f]
  registered: {d=1: d=1/run=7, d=2: d=2/run=3}
  args: [--where, d=3]
  findings: [conflict d=3]
  says: [d=2/run=3]

# Formats

- name: day-from-before-the-delimiter-changed
  tags: [tables]
  keys: [dt string]
  serde: {field.delim: "|"}
  files: [dt=2030-03-01/f, dt=2030-03-02/f, dt=2030-03-03/f, dt=2030-03-04/f, dt=2030-03-05/f, dt=2030-03-06/f]
  registered: {dt=2030-03-01: "", dt=2030-03-03: "", dt=2030-03-05: ""}
  delimiters: {dt=2030-03-01: ",", dt=2030-03-03: ","}
  added: {dt=2030-03-04: "", dt=2030-03-06: ""}
  findings: [wrong_format dt=2030-03-02]

- name: oldest-day-from-before-the-delimiter-changed
  keys: [dt string]
  files: [dt=2030-03-01/f, dt=2030-03-02/f, dt=2030-03-03/f]
  registered: {dt=2030-03-02: ""}
  delimiters: {dt=2030-03-02: ","}
  added: {dt=2030-03-03: ""}
  findings: [wrong_format dt=2030-03-01]

- name: files-that-fit-no-buckets
  tags: [tables]
  keys: [d string]
  buckets: 2
  files: [d=1/000000_0, d=1/000001_0, d=2/a, d=2/b, d=2/c, d=3/000001_0]
  registered: {d=1: ""}
  added: {d=3: ""}
  findings: [wrong_format d=2]
  says: [2 buckets]

- name: guard-buckets-that-no-writer-honours
  keys: [d string]
  buckets: 2
  files: [d=1/a, d=2/a]
  registered: {d=1: ""}
  added: {d=2: ""}

# Markers

- name: failed-job-among-marked-days
  keys: [d string]
  files:
    - d=1/part-00000-5d1c9e70-2b3f-4a86-b1d4-77e0c3a9f215-c000.csv
    - d=1/_SUCCESS
    - d=2/part-00000-6e2d0f81-2b3f-4a86-b1d4-77e0c3a9f215-c000.csv
    - d=3/part-r-00000
    - d=4/part-00000-7f3e1a92-2b3f-4a86-b1d4-77e0c3a9f215-c000.csv
    - d=4/_SUCCESS
  registered: {d=1: ""}
  added: {d=4: ""}
  findings: [no_marker d=2, no_marker d=3]

- name: guard-writers-that-leave-no-marker-there
  keys: [d string]
  files:
    - d=1/part-r-00000
    - d=1/_SUCCESS
    - d=2/part-00000-6e2d0f81-2b3f-4a86-b1d4-77e0c3a9f215.c000.csv @2h
    - d=3/part-7f3e1a92-2b3f-4a86-b1d4-77e0c3a9f215-0-0 @2h
    - d=4/part-r-00000 @5h
    - _SUCCESS @4h
    - d=5/part-00000-8a4f2b03-2b3f-4a86-b1d4-77e0c3a9f215-c000 @2h
  registered: {d=1: ""}
  added: {d=2: "", d=3: "", d=4: "", d=5: ""}

- name: guard-table-whose-jobs-never-mark
  keys: [d string]
  files: [d=1/part-r-00000, d=2/part-r-00000]
  registered: {d=1: ""}
  added: {d=2: ""}

# Owners

- name: neighbour-that-points-at-the-new-directory
  tags: [drops]
  keys: [d string]
  files: [d=1/f, d=2/_SUCCESS, d=3/f, d=4/f, d=5/f, d=6/f, d=7/f, d=8/f, d=9/f]
  registered: {d=1: "", d=2: d=8, d=3: "", d=4: "", d=5: "", d=6: "", d=7: ""}
  args: [--force]
  added: {d=9: ""}
  findings: [conflict d=8]

- name: owner-that-expect-hides
  tags: [names]
  keys: *hourly
  files: [dt=2030-03-02/hour=02/f]
  registered: {dt=2030-03-02/hour=2: dt=2030-03-02/hour=02}
  args: [--expect, dt=2030-03-02/hour=02]
  exit: 6
  findings: [conflict dt=2030-03-02/hour=02]

- name: owner-that-was-renamed-out-of-the-window
  keys: [dt string]
  files: [dt=2030-03-02/f, dt=2030-03-03/f]
  registered: {dt=2019-01-01: dt=2030-03-02}
  args: [--since, "2030-03-01", --until, "2030-03-09"]
  added: {dt=2030-03-03: ""}
  findings: [conflict dt=2030-03-02]

# Spelling

- name: respelt-table-under-a-filter
  tags: [types]
  keys: [m int, d int]
  files: [m=12/d=09/f, m=01/d=15/f]
  registered: {m=12/d=9: m=12/d=09}
  args: [--where, m=1]
  added: {m=1/d=15: m=01/d=15}

- name: padding-outside-key-value-is-dropped
  keys: [h int]
  files: [07/f]
  args: [--layout, "{h}"]
  added: {h=7: "07"}

# Neighbours that say little

- name: one-parent-that-was-taken-excuses-no-other
  keys: [d string]
  files: [d=1/run=1/f, d=2/run=1/f, d=3/run=1/f, d=4/run=1/f, d=5/run=1/f]
  registered: {d=1: d=1/run=1, d=2: d=2/run=1, d=3: d=3/run=1, d=4: ""}
  findings: [conflict d=5, nested d=4/run=1]

- name: one-failed-day-excuses-no-other
  keys: [d string]
  files: [d=1/part-r-0, d=1/_SUCCESS, d=2/part-r-0, d=2/_SUCCESS, d=3/part-r-0, d=4/part-r-0]
  registered: {d=1: "", d=2: "", d=3: ""}
  findings: [no_marker d=4]

- name: empty-neighbours-are-passed-over
  format: parquet
  keys: [d string]
  files: [d=1/f, d=2/, d=3/, d=4/, d=5/f <cut>]
  registered: {d=1: "", d=2: "", d=3: "", d=4: ""}
  findings: [corrupt d=5, empty d=2, empty d=3, empty d=4]

- name: guard-new-series-has-its-own-way-with-markers
  keys: [src string, dt string]
  files: [src=a/dt=2030-03-01/part-m-0, src=a/dt=2030-03-01/_SUCCESS, src=b/dt=2030-03-01/part-m-0]
  registered: {src=a/dt=2030-03-01: ""}
  added: {src=b/dt=2030-03-01: ""}

- name: guard-restored-tree-with-an-unmarked-day
  keys: [d string]
  files: [d=1/part-m-0, d=1/_SUCCESS, d=2/part-m-0]
  added: {d=1: "", d=2: ""}

- name: backup-that-is-expected-in-a-new-table
  keys: [dt string, shop string]
  files: [dt=2030-03-01/shop=a/f, dt=2030-03-01_bak/shop=a/f, dt=2030-03-01_bak/shop=b/f, dt=2030-03-01_bak/shop=c/f]
  args: [--expect, dt=2030-03-01_bak]
  exit: 6
  findings: [bad_value dt=2030-03-01_bak]

- name: guard-new-batch-between-two-regions-of-the-old-format
  keys: [region string, batch string]
  files: [region=a/batch=1/f, region=a/batch=2/f, region=b/batch=1/f]
  registered: {region=a/batch=1: "", region=b/batch=1: ""}
  delimiters: {region=a/batch=1: ",", region=b/batch=1: ","}
  added: {region=a/batch=2: ""}

- name: expected-partitions-that-are-unlike-their-neighbours
  keys: [d string, h string]
  buckets: 2
  files: [d=1/h=1/000000_0, d=1/h=2/000000_0, d=1/h=2/more/000000_0, d=1/h=3/a]
  registered: {d=1/h=1: "", d=1/h=2: "", d=1/h=3: ""}
  args: [--expect, d=1]
  exit: 6
  findings: [nested d=1/h=2/more, wrong_format d=1/h=3]
