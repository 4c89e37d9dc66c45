# The ends of a new directory's files, and what writers leave behind. Those named guard-… must go in.

- name: bad-files-in-a-parquet-table
  tags: [store, tables]
  format: parquet
  keys: [d string]
  files:
    - d=1/a
    - d=1/empty !0
    - d=2/a
    - d=2/b <cut>
    - d=2/c <cut>
    - d=3/a
    - d=3/manifest.json <text>
    - d=4/a <orc>
    - d=5/a <strings>
  added: {d=1: ""}
  findings: [corrupt d=2, wrong_format d=3, wrong_format d=4, wrong_format d=5]
  says: [b is cut off, c is cut off, manifest.json is not Parquet, a is ORC, column id]

- name: a-neighbours-file-shows-that-files-can-be-read
  format: orc
  keys: [d string]
  files: [d=1/a, d=2/a <cut>]
  registered: {d=1: ""}
  findings: [corrupt d=2]

- name: parquet-in-a-text-table
  keys: [d string]
  files: [d=1/a, d=2/a <parquet>]
  added: {d=1: ""}
  findings: [wrong_format d=2]

- name: bad-file-that-is-forced
  format: parquet
  keys: [d string]
  files: [d=1/a, d=1/b <cut>]
  args: [--force, --expect, d=1]
  added: {d=1: ""}

- name: bad-file-in-an-expected-partition
  format: parquet
  keys: [d string]
  files: [d=1/a, d=2/a <cut>]
  registered: {d=1: "", d=2: ""}
  args: [--expect, d=2]
  exit: 6
  findings: [corrupt d=2]
  says: [fails]

- name: guard-no-file-of-the-table-passes
  format: parquet
  keys: [d string]
  files: [d=1/a <text>, d=2/a <text>, d=3/a <text>]
  registered: {d=1: ""}
  added: {d=2: "", d=3: ""}
  findings: [files_unread .]

- name: sparks-provider-beats-its-placeholder
  keys: [d string]
  serde: {path: "{root}"}
  properties:
    spark.sql.sources.provider: parquet
    spark.sql.partitionProvider: catalog
    spark.sql.sources.schema: >-
      {"type":"struct","fields":[{"name":"id","type":"integer","nullable":true,"metadata":{}},
      {"name":"d","type":"string","nullable":true,"metadata":{}}]}
    spark.sql.sources.schema.numPartCols: "1"
    spark.sql.sources.schema.partCol.0: d
  files: [d=1/a <parquet>, d=2/a <text>]
  added: {d=1: ""}
  findings: [wrong_format d=2]

- name: guard-other-formats-are-not-read
  input_format: org.apache.hadoop.mapred.SequenceFileInputFormat
  keys: [d string]
  files: [d=1/a, d=2/a <parquet>]
  added: {d=1: "", d=2: ""}

# Leftovers

- name: parts-of-uploads
  tags: [store]
  keys: [d string]
  files: [d=1/a, d=1/b._COPYING_, d=2/a, d=2/b.9c41e07b.partial, d=3/a, d=3/b.filepart, d=4/a]
  added: {d=4: ""}
  findings: [abandoned d=1, abandoned d=2, abandoned d=3]

- name: temporary-files
  format: parquet
  keys: [d string]
  properties: {sink.partition-commit.policy.kind: "metastore,success-file"}
  files: [d=1/a, d=1/a.tmp, d=2/a, d=2/b.tmp <cut>, d=3/a, d=3/b.tmp]
  added: {d=3: ""}
  findings: [abandoned d=1, corrupt d=2, abandoned d=3, unmarked d=3]
  says: [a.tmp has a finished copy, b.tmp is cut off]

- name: doubled-rows-get-no-marker
  keys: &hourly [dt string, hour string]
  properties: &flink
    partition.time-extractor.timestamp-pattern: $dt $hour:00:00
    sink.partition-commit.policy.kind: metastore,success-file
    sink.partition-commit.trigger: partition-time
  files: [dt=2020-08-29/hour=02/a, dt=2020-08-29/hour=02/a.tmp]
  registered: {dt=2020-08-29/hour=02: ""}
  args: [--watermark, "2021-01-01"]
  findings: [unmarked dt=2020-08-29/hour=02, abandoned dt=2020-08-29/hour=02]

- name: rows-stranded-in-the-directorys-own-staging
  keys: [d string]
  files:
    - d=1/part-0 @3h
    - d=1/_temporary/0/_temporary/attempt_1/part-1 @2h
    - d=2/part-0 @3h
    - d=2/.hive-staging_hive_1/-ext-10000/_SUCCESS @2h
    - d=3/part-0 @4h
    - d=3/_SUCCESS @4h
    - d=3/_temporary/0/task_1/part-1 @2h
  added: {d=2: "", d=3: ""}
  findings: [abandoned d=1, abandoned d=2, abandoned d=3]

- name: guard-job-that-was-killed-and-run-again
  tags: [store]
  keys: [d string]
  files:
    - .spark-staging-5d1c9e70-2b3f-4a86-b1d4-77e0c3a9f215/d=1/part-00000-5d1c9e70-2b3f-4a86-b1d4-77e0c3a9f215.c000 @5m
    - d=1/part-00000-6e2d0f81-2b3f-4a86-b1d4-77e0c3a9f215.c000 @1m
    - d=2/part-00000-6e2d0f81-2b3f-4a86-b1d4-77e0c3a9f215.c000 @1m
  added: {d=1: "", d=2: ""}

- name: guard-retry-by-a-writer-whose-names-have-no-id
  keys: [d string]
  files: [d=1/.hive-staging_hive_1/-ext-10000/000000_0 @5m, d=1/000000_0 @1m]
  added: {d=1: ""}

# A store dates a file when it is copied into place, so a commit that died looks like a retry but for the job's id.
- name: commit-that-died-after-its-staging-was-last-written
  tags: [store]
  keys: [d string]
  files:
    - _temporary/0/task_1/d=1/part-00001-5d1c9e70-2b3f-4a86-b1d4-77e0c3a9f215.c000 @3h
    - d=1/part-00000-5d1c9e70-2b3f-4a86-b1d4-77e0c3a9f215.c000 @2h
  findings: [abandoned d=1]

- name: guard-dead-jobs-staging-above-a-marked-day
  tags: [store]
  keys: [d string]
  files: [_temporary/0/ @10h, d=1/f @1m, d=1/_SUCCESS @1m, d=2/f @1m]
  added: {d=1: ""}
  findings: [writing d=2]

- name: databricks-job-that-died
  keys: [d string]
  files:
    - d=1/_started_7101 @3h
    - d=1/part-00000-tid-7101-aa.c000.csv @3h
    - d=2/_started_7101 @9m
    - d=2/_started_7102 @2m
    - d=2/part-00000-tid-7102-bb.c000.csv @1m
    - d=2/_committed_7102 @1m
  added: {d=2: ""}
  findings: [abandoned d=1]

# Writers

- name: trino-query-that-is-still-writing-elsewhere
  keys: [d string]
  files:
    - 'd=1/{{at "-1h" "20060102_150405"}}_00395_nv6ng_a @50m'
    - 'd=2/000001_0_b_{{at "-1h" "20060102_150405"}}_00395_nv6ng @2m'
    - 'd=3/{{at "-1h" "20060102_150405"}}_00396_nv6ng_c @11m'
    - 'd=4/{{at "-25h" "20060102_150405"}}_00007_nv6ng_d @1m'
  added: {d=3: "", d=4: ""}
  findings: [writing d=1, writing d=2]
  says: [Trino]

- name: trino-query-that-is-writing-outside-the-filter
  keys: [d string]
  files:
    - 'd=1/{{at "-1h" "20060102_150405"}}_00395_nv6ng_a @50m'
    - 'd=2/{{at "-1h" "20060102_150405"}}_00395_nv6ng_b @2m'
  args: [--expect, d=1]
  exit: 6
  findings: [writing d=1]

- name: another-flink-jobs-commit-vouches-after-the-grace
  keys: *hourly
  properties: *flink
  files:
    - dt=2020-08-29/hour=01/part-5d1c9e70-2b3f-4a86-b1d4-77e0c3a9f215-0-0 @2h
    - dt=2020-08-29/hour=02/part-5d1c9e70-2b3f-4a86-b1d4-77e0c3a9f215-0-1 @5m
    - dt=2020-08-29/hour=03/part-6e2d0f81-2b3f-4a86-b1d4-77e0c3a9f215-0-0 @5m
    - dt=2020-08-29/hour=09/part-6e2d0f81-2b3f-4a86-b1d4-77e0c3a9f215-1-7 @1m
    - dt=2020-08-29/hour=09/_SUCCESS @1m
  registered: {dt=2020-08-29/hour=01: "", dt=2020-08-29/hour=02: "", dt=2020-08-29/hour=03: "", dt=2020-08-29/hour=09: ""}
  marked: [dt=2020-08-29/hour=01/_SUCCESS, dt=2020-08-29/hour=03/_SUCCESS]
  findings: [unmarked dt=2020-08-29/hour=02]
  says: [another Flink job]

- name: idle-stream-is-marked-when-the-table-asks
  keys: [region string, dt string, hour string]
  properties: {<<: *flink, reconcile.mark-idle: 15m}
  files:
    - region=idle/dt=2020-08-29/hour=02/part-0-0 @20m
    - region=busy/dt=2020-08-29/hour=02/part-0-0 @10m
    - region=down/dt=2020-08-29/hour=02/part-0-0 @2h
    - region=down/dt=2020-08-29/hour=02/.part-0-1.inprogress.7c1e @2h
    - 'region=early/{{at "1h" "dt=2006-01-02/hour=15"}}/part-0-0 @2h'
  added:
    region=idle/dt=2020-08-29/hour=02: ""
    region=down/dt=2020-08-29/hour=02: ""
    'region=early/{{at "1h" "dt=2006-01-02/hour=15"}}': ""
  marked: [region=idle/dt=2020-08-29/hour=02/_SUCCESS]
  findings:
    - settling region=busy/dt=2020-08-29/hour=02
    - abandoned region=down/dt=2020-08-29/hour=02
    - unmarked region=down/dt=2020-08-29/hour=02
    - 'unmarked region=early/{{at "1h" "dt=2006-01-02/hour=15"}}'

- name: process-time-waits-for-another-writer
  keys: [d string]
  properties: {sink.partition-commit.policy.kind: metastore}
  files: [d=1/part-0-0 @5h, d=1/more._COPYING_ @1m]
  findings: [writing d=1]

- name: too-many-drops-do-not-stop-the-adds
  keys: [d string]
  files: [d=1/f]
  registered: {d=2: "", d=3: ""}
  args: [--drop-dangling, --max-drop, "1"]
  exit: 5
  refused: too_many_drops
  added: {d=1: ""}
  findings: [dangling d=2, dangling d=3]

- name: guard-staging-that-holds-no-rows
  keys: [d string]
  files:
    - d=1/f @3h
    - d=1/.hive-staging_hive_1/-ext-10001/tmpstats-0 @2h
    - d=2/f @3h
    - d=2/_temporary/0/part-1 @2h !0
    - d=3/f @3h
    - _temporary/0/d=3/.000000_0.crc @2h
  added: {d=1: "", d=2: "", d=3: ""}
  findings: [abandoned d=1, abandoned d=2]

- name: trino-query-that-is-still-writing-a-registered-partition
  tags: [store]
  keys: [d string]
  files:
    - 'd=1/{{at "-1h" "20060102_150405"}}_00395_nv6ng_a @1m'
    - 'd=2/{{at "-1h" "20060102_150405"}}_00395_nv6ng_b @20m'
  registered: {d=1: ""}
  findings: [writing d=2]

- name: guard-restored-tree-with-a-dead-jobs-staging
  keys: [d string]
  files:
    - d=1/part-00000-6e2d0f81-2b3f-4a86-b1d4-77e0c3a9f215.c000 @2m
    - d=2/part-00000-6e2d0f81-2b3f-4a86-b1d4-77e0c3a9f215.c000 @3h
    - .spark-staging-5d1c9e70-2b3f-4a86-b1d4-77e0c3a9f215/d=1/part-00000-5d1c9e70-2b3f-4a86-b1d4-77e0c3a9f215.c000 @1m
    - .spark-staging-5d1c9e70-2b3f-4a86-b1d4-77e0c3a9f215/d=2/part-00000-5d1c9e70-2b3f-4a86-b1d4-77e0c3a9f215.c000 @1m
  added: {d=1: "", d=2: ""}
  findings: [abandoned d=1, abandoned d=2]
