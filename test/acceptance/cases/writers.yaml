# Writers' working names, and what --expect and the settings of a table make of a directory.

- name: trino-has-parked-the-partition
  keys: [d string]
  files: [_temp_d=1_20300210_101500_00042_ab3cd/f, d=2/f]
  registered: {d=1: "", d=2: ""}
  args: [--drop-dangling]
  findings: [dangling d=1]
  says: [may hold its files]

- name: luigi-is-writing-a-day
  keys: [dt string, hour string]
  files: [dt=1/hour=00/f, dt=1-luigi-tmp-0123456789/hour=00/f @1m, dt=2/hour=00/f]
  added: {dt=2/hour=00: ""}
  findings: [writing dt=1/hour=00, stray dt=1-luigi-tmp-0123456789]

- name: eel-and-the-magic-committer
  keys: [d string]
  files: [d=1/f @1m, d=1/.eeltemp_17/g @1m, d=2/f @1m, d=2/__magic_job-7/g.pending @1m]
  findings: [writing d=1, writing d=2]

- name: impalas-empty-staging-stays-behind
  tags: [store]
  keys: [d string]
  files: [_impala_insert_staging/ @1m, d=1/f @1m, d=1/.data/ @1m]
  added: {d=1: ""}

- name: abandoned-file-that-readers-see
  keys: [d string]
  files: [d=1/f, d=1/g.parquet.tmp]
  added: {d=1: ""}
  findings: [abandoned d=1]
  says: [Trino]

- name: flinks-own-name-for-null
  keys: [n int]
  properties: {partition.default-name: none}
  files: [n=none/f]
  added: {n=__HIVE_DEFAULT_PARTITION__: n=none}

- name: literal-names-keep-the-directorys-spelling
  tags: [names]
  keys: [town string]
  files: ["town=Troms%C3%B8/f"]
  args: [--literal-names]
  added: {town=TromsÃ¸: "town=Troms%C3%B8"}

- name: expected-but-emptied
  tags: [store]
  keys: [d string]
  files: [d=1/]
  registered: {d=1: ""}
  args: [--expect, d=1]
  exit: 6
  findings: [empty d=1]

- name: expected-and-allowed-to-be-empty
  keys: [d string]
  files: [d=1/]
  registered: {d=1: ""}
  args: [--expect, d=1, --allow-empty]

- name: expected-where-it-really-is
  keys: [d string]
  files: [./, ../cold/d=1/f, ../cold/d=2/]
  registered: {d=1: ../cold/d=1, d=2: ../cold/d=2}
  args: [--expect, d=1]

- name: expected-day-lacks-hours
  keys: [dt string, hour string]
  files: [dt=2020-08-29/hour=00/f]
  args: [--expect, dt=2020-08-29, --complete]
  exit: 6
  added: {dt=2020-08-29/hour=00: ""}
  findings: [gap .]
  says: [23 hours]

- name: a-writers-own-marker
  keys: [d string]
  files: [d=1/f, d=1/_DONE, d=2/f, d=2/_SUCCESS]
  args: [--marker, _DONE, --require-marker]
  added: {d=1: ""}
  findings: [no_marker d=2]

- name: drops-alone
  keys: [d string]
  files: [d=1/f]
  registered: {d=2: ""}
  args: [--no-adds, --drop-dangling]
  dropped: [d=2]
  findings: [not_added d=1]

- name: a-table-cannot-ask-for-drops
  keys: [d string]
  properties: {reconcile.drop-dangling: "true"}
  files: [d=1/f]
  registered: {d=2: ""}
  findings: [bad_property ., not_added d=1, dangling d=2]

- name: stream-that-has-stopped
  keys: [dt string]
  files: [dt=2020-08-29/f]
  registered: {dt=2020-08-29: ""}
  args: [--stale-after, 2h]
  findings: [stale .]
