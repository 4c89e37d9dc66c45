# Inputs on which a repair leaves queries wrong. Each is a sample of a kind.

- name: short-date-is-registered-in-full
  tags: [types]
  keys: [sold date]
  files: [sold=2022-6-3/f]
  added: {sold=2022-06-03: sold=2022-6-3}

- name: guard-padded-name-already-registered
  tags: [types]
  keys: [month int]
  files: [month=04/f]
  registered: {month=04: ""}

- name: percent-encoded-utf8
  tags: [names]
  keys: [town string]
  files: ["town=Troms%C3%B8/f", "town=S%C3%A3o%20Lu%C3%ADs/f"]
  added: {town=Tromsø: "town=Troms%C3%B8", town=São Luís: "town=S%C3%A3o%20Lu%C3%ADs"}

- name: guard-encoded-directory-already-registered-by-msck
  tags: [names]
  keys: [town string]
  files: ["town=Troms%C3%B8/f"]
  registered: {town=TromsÃ¸: "town=Troms%C3%B8"}

- name: word-null-on-a-number
  tags: [types]
  keys: [floor int]
  files: [floor=3/f, floor=NULL/f]
  added: {floor=3: "", floor=__HIVE_DEFAULT_PARTITION__: floor=NULL}

- name: flinks-null-name-in-a-layout
  tags: [names]
  keys: [colour string]
  files: [red/f, __DEFAULT_PARTITION__/f]
  args: [--layout, "{colour}"]
  added: {colour=red: red, colour=__HIVE_DEFAULT_PARTITION__: __DEFAULT_PARTITION__}

- name: utc-timestamp-with-z
  tags: [types]
  keys: [at timestamp]
  files: ["at=2027-08-14%2009%3A00%3A00.000000Z/f"]
  args: [--time-zone, UTC]
  added: {"at=2027-08-14 09%3A00%3A00": "at=2027-08-14%2009%3A00%3A00.000000Z"}

- name: infinity-spelt-inf
  tags: [types]
  keys: [cap double]
  files: [cap=inf/f, cap=0.5/f]
  added: {cap=Infinity: cap=inf, cap=0.5: ""}

- name: decimal-with-too-many-places
  tags: [types]
  keys: ["rate decimal(5,2)"]
  files: [rate=3.125/f, rate=4.25/f]
  added: {rate=4.25: ""}
  findings: [bad_value rate=3.125]

- name: datax-staging-sibling-is-no-partition
  tags: [store]
  keys: [dt string]
  files:
    - dt=2030-02-10/orders__a
    - dt=2030-02-11/orders__b @1m
    - dt=2030-02-11__5d1c9e70_2b3f_4a86_b1d4_77e0c3a9f215/orders__c @1m
  added: {dt=2030-02-10: ""}
  findings: [writing dt=2030-02-11, stray dt=2030-02-11__5d1c9e70_2b3f_4a86_b1d4_77e0c3a9f215]

- name: hidden-data-directory-still-holds-files
  keys: [pt string]
  files: [pt=20300210/0_0 @0s, pt=20300210/.data/0_1 @1m]
  findings: [writing pt=20300210]

- name: impala-insert-in-mid-move
  keys: [lot string]
  files: [_impala_insert_staging/9a_01/.9a-02_dir/lot=b/two.parq @1m, lot=b/one.parq @0s]
  findings: [writing lot=b]

- name: marker-that-came-before-its-data
  keys: [d string]
  files: [d=1/_SUCCESS @5s]
  args: [--settle, 10m]
  findings: [settling d=1]

- name: a-future-time-vouches-for-nothing
  tags: [store]
  keys: &hourly [dt string, hour string]
  properties: &flink
    partition.time-extractor.timestamp-pattern: $dt $hour:00:00
    sink.partition-commit.delay: 1 h
    sink.partition-commit.policy.kind: metastore,success-file
    sink.partition-commit.trigger: partition-time
    sink.partition-commit.watermark-time-zone: UTC
  files: [dt=2020-08-29/hour=02/f @1m, dt=2020-08-29/hour=03/f @-720h, dt=2020-08-29/hour=03/_SUCCESS @-720h]
  registered: {dt=2020-08-29/hour=02: "", dt=2020-08-29/hour=03: ""}
  findings: [unmarked dt=2020-08-29/hour=02]

- name: a-sentinel-date-does-not-break-the-report
  keys: *hourly
  properties: *flink
  files: [dt=2020-08-29/hour=02/f, dt=9999-12-31/hour=23/f]
  args: [--no-markers]
  added: {dt=2020-08-29/hour=02: ""}
  findings: [not_due dt=9999-12-31/hour=23]

- name: hives-discovery-would-delete-the-data
  tags: [tables]
  kind: MANAGED_TABLE
  keys: [dt string]
  properties: {discover.partitions: "true"}
  files: [20200305/f]
  args: [--layout, "{dt}"]
  exit: 5
  refused: discovery_deletes_data

- name: guard-discovery-and-a-plain-tree
  kind: MANAGED_TABLE
  keys: [dt string]
  properties: {discover.partitions: "true"}
  files: [dt=20200305/f]
  added: {dt=20200305: ""}

- name: hive-table-fed-by-spark-streaming
  keys: [d string]
  files: [_spark_metadata/0, d=1/part-00000]
  added: {d=1: ""}

# Hadoop's input formats take a location as a pattern. Once these are registered, Spark returns the rows of
# grade=b1 and grade=b2 a second time under grade=b*, and fails every full scan on grade=[c].
- name: raw-pattern-characters-in-a-location
  keys: [grade string]
  files: ["grade=b*/f", "grade=[c]/f", grade=b1/f, grade=b2/f]
  added: {grade=b1: "", grade=b2: ""}
  findings: ["bad_value grade=b*", "bad_value grade=[c]"]

- name: guard-escaped-pattern-characters
  tags: [names]
  keys: [grade string]
  files: ["grade=b%2A/f", "grade=%5Bc%5D/f"]
  added: {"grade=b%2A": "", "grade=%5Bc%5D": ""}

# The converse of directory-inside-another-partition.
- name: directory-that-holds-another-partition
  keys: [d string]
  files: [d=2/late/f, d=3/f]
  registered: {d=1: d=2/late}
  added: {d=3: ""}
  findings: [conflict d=2]

- name: timestamp-with-a-t-and-no-zone
  tags: [types]
  keys: [at timestamp]
  files: ["at=2028-04-17T06%3A30/f", "at=2028-04-17T07%3A30%3A15/f"]
  added: {"at=2028-04-17 06%3A30%3A00": "at=2028-04-17T06%3A30", "at=2028-04-17 07%3A30%3A15": "at=2028-04-17T07%3A30%3A15"}

- name: date-written-as-its-midnight
  keys: [sold date]
  files: ["sold=2028-04-17%2000%3A00%3A00.000000/f"]
  added: {sold=2028-04-17: "sold=2028-04-17%2000%3A00%3A00.000000"}

- name: guard-date-with-a-time-of-day
  keys: [sold date]
  files: ["sold=2028-04-17%2009%3A00%3A00/f"]
  findings: ["bad_value sold=2028-04-17%2009%3A00%3A00"]

- name: empty-twin-does-not-hide-the-data
  tags: [names]
  keys: [slot string]
  files: ["slot=late shift/", "slot=late%20shift/f"]
  added: {"slot=late shift": "slot=late%20shift"}

- name: guard-twin-that-is-being-written
  keys: [slot string]
  files: ["slot=late shift/_temporary/0/ @1m", "slot=late%20shift/f"]
  findings: [conflict slot=late shift, conflict slot=late%20shift]

- name: formatter-with-a-month-name
  keys: [dt string]
  properties:
    partition.time-extractor.timestamp-formatter: dd-MMM-yyyy
    sink.partition-commit.delay: 1 d
    sink.partition-commit.policy.kind: metastore,success-file
    sink.partition-commit.trigger: partition-time
  files: [dt=03-Feb-2021/f @30h, dt=05-Feb-2021/f @4h, dt=05-Feb-2021/_SUCCESS @4h]
  registered: {dt=05-Feb-2021: ""}
  added: {dt=03-Feb-2021: ""}
  marked: [dt=03-Feb-2021/_SUCCESS]

# Hive refuses these endings in ADD PARTITION: they name the working copies of ARCHIVE PARTITION.
- name: value-that-hive-reserves
  keys: [dt string]
  files: [dt=7/f, dt=7_INTERMEDIATE_ORIGINAL/f]
  added: {dt=7: ""}
  findings: [bad_value dt=7_INTERMEDIATE_ORIGINAL, abandoned dt=7]
