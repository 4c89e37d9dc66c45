# Inputs on which the product says that all is well, or ignores what it is told.

- name: expected-in-the-middle-of-a-backfill
  keys: [d string]
  files: [d=1/_temporary/0/ @1m]
  registered: {d=1: ""}
  args: [--expect, d=1]
  exit: 6
  findings: [writing d=1]

- name: expected-and-registered-without-its-marker
  keys: [d string]
  files: [d=1/f]
  registered: {d=1: ""}
  args: [--expect, d=1, --require-marker]
  exit: 6
  findings: [no_marker d=1]

- name: expected-on-a-moved-table
  keys: [d string]
  files: [d=1/f, d=2/f]
  registered: {d=1: ../old/d=1, d=2: ../old/d=2}
  args: [--expect, d=2]
  exit: 6
  findings: [moved d=2]

- name: a-plain-run-notices-a-moved-table
  tags: [drops]
  keys: [d string]
  files: [d=1/f, d=2/f, d=3/f, d=4/f]
  registered: {d=1: ../old/d=1, d=2: ../old/d=2, d=3: ../old/d=3}
  args: [--drop-dangling]
  added: {d=4: ""}
  findings: [moved d=1, moved d=2, moved d=3]

- name: layout-from-the-tables-properties
  tags: [tables]
  keys: [dt string]
  properties: {reconcile.layout: "{y}/{m}/{d}", reconcile.value: "dt={y}-{m:2}-{d:2}"}
  files: [2026/1/23/f]
  added: {dt=2026-01-23: 2026/1/23}

- name: the-table-asks-for-a-marker
  keys: [d string]
  properties: {reconcile.require-marker: "true"}
  files: [d=1/f, d=1/_SUCCESS, d=2/f]
  added: {d=1: ""}
  findings: [no_marker d=2]

- name: disabled-by-another-word
  keys: [d string]
  properties: {reconcile.enabled: "no"}
  files: [d=1/f]
  exit: 5
  refused: disabled

- name: since-on-a-monthly-table
  keys: [month string]
  files: ['{{at "0h" "month=2006-01"}}/f', month=2019-03/f]
  args: [--since, 3d]
  added: {'{{at "0h" "month=2006-01"}}': ""}

- name: drop-only-what-is-old
  keys: [dt string]
  files: ['{{at "0h" "dt=2006-01-02"}}/f']
  registered: {dt=2019-03-01: "", '{{at "-48h" "dt=2006-01-02"}}': ""}
  args: [--drop-dangling, --drop-older-than, 14d]
  added: {'{{at "0h" "dt=2006-01-02"}}': ""}
  dropped: [dt=2019-03-01]
  findings: ['dangling {{at "-48h" "dt=2006-01-02"}}']
