# More on names, types, conflicts, holds, dangling partitions and refusals.

- name: hostile-text-stays-text
  tags: [names, store]
  keys: [v string]
  files: ["v=a;b/f", "v=`x`/f", v=a%5Cb/f, 'v="q"/f', "v=$%7Bx}/f", "v=a%0Ab/f", "v=-- x/f"]
  added: {"v=a;b": "", "v=`x`": "", "v=a%5Cb": "", "v=%22q%22": 'v="q"', "v=$%7Bx}": "", "v=a%0Ab": "", "v=-- x": ""}

- name: braces-and-backslashes-are-patterns-too
  keys: [v string]
  files: ['v=a\b/f', "v=${x}/f"]
  findings: ['bad_value v=a\b', "bad_value v=${x}"]

- name: unescaping-is-one-pass
  tags: [names]
  keys: [v string]
  files: [v=%2541/f, v=%zz/f, v=%3a/f]
  added: {v=%2541: "", v=%25zz: v=%zz, v=%3A: v=%3a}

- name: escaped-and-raw-are-one-partition
  keys: [v string]
  files: ["v=a#b/f", v=a%23b/f, V=c/f, v=c/f, v=d/f]
  added: {v=d: ""}
  findings: ["conflict v=a#b", conflict v=a%23b, conflict V=c, conflict v=c]

- name: dates-that-do-not-exist
  keys: [dt date]
  files: [dt=2024-02-29/f, dt=2023-02-29/f, dt=20240301/f]
  added: {dt=2024-02-29: ""}
  findings: [bad_value dt=2023-02-29, bad_value dt=20240301]

- name: a-bad-value-is-not-entered
  keys: [n tinyint, d string]
  files: [n=127/d=1/f, n=128/d=1/f, n=128/junk/f]
  added: {n=127/d=1: ""}
  findings: [bad_value n=128]

- name: twins-at-an-upper-level
  keys: [m int, d string]
  files: [m=01/d=a/f, m=1/d=a/f, m=1/d=b/f]
  added: {m=1/d=b: ""}
  findings: [conflict m=01/d=a, conflict m=1/d=a]

- name: twin-of-a-registered-directory
  tags: [types]
  keys: [h int]
  files: [h=02/f, h=2/f]
  registered: {h=2: ""}
  findings: [conflict h=02]

- name: directory-inside-another-partition
  keys: [a string, b string]
  files: [a=1/b=1/f, a=2/b=1/f]
  registered: {a=0/b=0: a=1}
  added: {a=2/b=1: ""}
  findings: [conflict a=1/b=1, nested a=1/b=1]

- name: a-file-is-not-a-partition
  tags: [store]
  keys: [d string]
  files: [d=1, d=2/f, .hidden/d=3/f, _logs/d=4/f]
  added: {d=2: ""}
  findings: [stray d=1]

- name: hidden-files-are-not-data
  tags: [store]
  keys: [d string]
  files: [d=1/.crc, d=2/_logs/history, d=3/f !0, d=4/f.tmp]
  findings: [empty d=1, empty d=2, empty d=3, empty d=4, abandoned d=4]

- name: hold-on-the-root
  keys: [d string]
  files: [_NO_RECONCILE, d=1/f, junk/f]
  registered: {d=2: ""}
  args: [--force, --drop-dangling]
  findings: [held .]

- name: unreadable-partition-directory
  tags: [store]
  keys: [d string]
  files: [d=1/f, d=2/f, d=3/f, d=3/sub/f]
  locked: [d=2, d=3/sub]
  args: [--allow-empty, --force]
  exit: 3
  added: {d=1: ""}
  findings: [unreadable d=2, unreadable d=3/sub]

- name: unreadable-root
  tags: [store]
  keys: [d string]
  files: [d=1/f]
  locked: [.]
  registered: {d=2: ""}
  args: [--drop-dangling]
  exit: 1

- name: unreadable-custom-location-is-not-dropped
  keys: [d string]
  files: [d=1/f, ../cold/other]
  locked: [../cold]
  registered: {d=1: "", d=2: ../cold/x}
  args: [--drop-dangling]
  exit: 3
  findings: [unreadable ../cold/x]

- name: drop-on-an-external-table
  tags: [drops]
  keys: [d string]
  files: [d=1/f]
  registered: {d=1: "", d=2: "", d=3: ../cold/gone, "d=o%27k": ""}
  args: [--drop-dangling, --max-drop, "3"]
  dropped: [d=2, d=3, "d=o%27k"]

- name: no-drop-during-an-overwrite
  tags: [store]
  keys: [d string]
  files: [d=1/f, .hive-staging_hive_1/ @3h]
  registered: {d=1: "", d=2: ""}
  args: [--drop-dangling, --force]
  findings: [dangling d=2]
  says: [overwrite]

- name: old-staging-does-not-stop-a-drop
  keys: [d string]
  files: [d=1/f, .hive-staging_hive_1/ @25h]
  registered: {d=1: "", d=2: ""}
  args: [--drop-dangling]
  dropped: [d=2]

- name: question-mark-may-be-a-lost-character
  tags: [drops]
  keys: [city string]
  files: [city=Bern/f]
  registered: {city=Bern: "", city=x: "city=??"}
  args: [--drop-dangling]
  findings: ["unchecked city=??"]

- name: new-table-with-no-root-yet
  tags: [store]
  keys: [d string]

- name: a-limit-stops-every-write
  keys: [d string]
  files: [d=1/f, d=2/f]
  registered: {d=3: ""}
  args: [--drop-dangling, --max-add, "1"]
  exit: 5
  refused: too_many_adds
  findings: [dangling d=3]

- name: batches-of-two
  keys: [d string]
  files: [d=1/f, d=2/f, d=3/f, d=4/f, d=5/f]
  args: [--batch-size, "2", --max-add, "5"]
  added: {d=1: "", d=2: "", d=3: "", d=4: "", d=5: ""}

- name: check-finds-nothing
  keys: [d string]
  files: [d=1/f, d=2/, junk/]
  registered: {d=1: ""}
  args: [--check]
  findings: [empty d=2, stray junk]

- name: hudi-files
  keys: [d string]
  files: [.hoodie/hoodie.properties, d=1/f]
  exit: 5
  refused: table_format

- name: structured-streaming-files
  keys: [d string]
  serde: {path: "{root}"}
  properties: &data-source
    spark.sql.sources.provider: parquet
    spark.sql.partitionProvider: catalog
    spark.sql.sources.schema: >-
      {"type":"struct","fields":[{"name":"id","type":"integer","nullable":true,"metadata":{}},
      {"name":"d","type":"string","nullable":true,"metadata":{}}]}
    spark.sql.sources.schema.numPartCols: "1"
    spark.sql.sources.schema.partCol.0: d
  files: [_spark_metadata/0, d=1/f]
  exit: 5
  refused: table_format

- name: format-comes-before-not-partitioned
  files: [_delta_log/0.json, f]
  exit: 5
  refused: table_format

- name: generic-table-of-a-newer-flink
  properties: {flink.connector: kafka}
  exit: 5
  refused: flink_generic

- name: root-on-an-object-store
  keys: [d string]
  args: [--root, "s3a://bucket/t"]
  exit: 5
  refused: unsupported_storage

- name: spark-data-source-table
  tags: [tables]
  keys: [d string]
  location: ../placeholder
  serde: {path: "{root}"}
  properties: *data-source
  files: [d=1/f]
  added: {d=1: ""}
