# More on layouts and filters.

- name: layout-with-literal-text
  keys: &hourly [dt string, hour string]
  files: [raw/day_20240309/h07/f, raw/day_20240309/other/f]
  args: [--layout, "raw/day_{dt}/h{hour}"]
  added: {dt=20240309/hour=07: raw/day_20240309/h07}
  findings: [stray raw/day_20240309/other]

- name: layout-with-keys-in-another-order
  keys: [a string, b string]
  files: [b=1/a=2/f]
  args: [--layout, "b={b}/a={a}"]
  added: {a=2/b=1: b=1/a=2}

- name: layout-with-widths
  keys: *hourly
  files: [2024030907/f, 20240309/f]
  args: [--layout, "{dt:8}{hour:2}"]
  added: {dt=20240309/hour=07: "2024030907"}
  findings: [stray 20240309]

- name: layout-that-drops-a-level-makes-twins
  keys: [dt string]
  files: [eu/2024-03-09/f, us/2024-03-09/f, us/2024-03-10/f]
  args: [--layout, "{region}/{dt}"]
  added: {dt=2024-03-10: us/2024-03-10}
  findings: [conflict eu/2024-03-09, conflict us/2024-03-09]

- name: layout-that-misses-a-key
  keys: *hourly
  files: [2024-03-09/f]
  args: [--layout, "{dt}"]
  exit: 64
  says: [no value for the key hour]

- name: layout-is-suggested
  keys: *hourly
  files: [2024/03/09/07/f]
  findings: [stray 2024]
  says: ["--layout '{y}/{m}/{d}/{hour}' --value 'dt={y}-{m}-{d}'"]

- name: window-prunes-a-date-layout
  keys: [dt string]
  files: [2023/12/31/f, 2024/02/28/f, 2024/03/09/f]
  locked: ["2023", 2024/02]
  args: [--layout, "{y}/{m}/{d}", --value, "dt={y}-{m}-{d}", --since, "2024-03-01"]
  added: {dt=2024-03-09: 2024/03/09}

- name: where-prunes-the-walk
  tags: [names]
  keys: *hourly
  files: [dt=2020-08-28/hour=01/f, dt=2020-08-29/hour=01/f, dt=2020-08-29/hour=11/f]
  locked: [dt=2020-08-28]
  args: [--where, dt=2020-08-29, --where, "hour=0*"]
  added: {dt=2020-08-29/hour=01: ""}

- name: where-compares-by-type
  keys: [n int]
  files: [n=2/f, n=9/f, n=10/f, n=11/f, n=__HIVE_DEFAULT_PARTITION__/f]
  args: [--where, n>=9, --where, n!=11]
  added: {n=9: "", n=10: ""}

- name: where-sees-a-registration-in-another-spelling
  tags: [types]
  keys: [h int]
  files: [h=07/f]
  registered: {h=7: h=07}
  args: [--where, h=07]

- name: where-on-an-unknown-key
  keys: [d string]
  files: [d=1/f]
  args: [--where, dt=1]
  exit: 64
  says: [not a partition key]

- name: window-keeps-a-partition-that-overlaps-it
  keys: *hourly
  files: [dt=2020-08-29/hour=01/f, dt=2020-08-29/hour=02/f, dt=2020-08-29/hour=03/f, dt=2020-08-29/hour=04/f, dt=later/hour=02/f]
  args: [--since, "2020-08-29T02:30:00Z", --until, "2020-08-29T04:00:00Z"]
  added: {dt=2020-08-29/hour=02: "", dt=2020-08-29/hour=03: ""}

- name: window-finds-days-with-no-directory
  tags: [drops]
  keys: *hourly
  files: [dt=2020-08-29/hour=01/f]
  registered: {dt=2020-08-27/hour=01: "", dt=2020-08-28/hour=01: "", dt=2020-08-29/hour=01: ""}
  args: [--since, "2020-08-28", --until, "2020-08-30", --drop-dangling]
  dropped: [dt=2020-08-28/hour=01]

- name: window-on-year-month-day
  tags: [names]
  keys: [region string, year string, month string, day string]
  files: [region=eu/year=2020/month=8/day=28/f, region=eu/year=2020/month=8/day=29/f, region=eu/year=2020/month=9/day=1/f]
  registered: {region=eu/year=2020/month=9/day=1: ""}
  args: [--since, "2020-08-29", --until, "2020-09-02"]
  added: {region=eu/year=2020/month=8/day=29: ""}

- name: window-in-the-stated-zone
  keys: [slot string]
  files: [slot=2020082907/f, slot=2020082908/f]
  args: [--time-pattern, $slot, --time-format, yyyyMMddHH, --time-zone, Asia/Shanghai, --since, "2020-08-29T00:00:00Z"]
  added: {slot=2020082908: ""}

- name: window-on-a-table-with-no-time
  keys: [city string]
  files: [city=Bern/f]
  args: [--since, 3d]
  exit: 64
  says: [--time-pattern]

- name: expected-prefix
  keys: *hourly
  files: [dt=1/hour=00/f, dt=1/hour=01/f, dt=2/hour=00/f]
  args: [--expect, dt=1]
  added: {dt=1/hour=00: "", dt=1/hour=01: ""}

- name: expected-but-never-delivered
  keys: *hourly
  files: [dt=1/hour=00/f]
  args: [--expect, dt=1/hour=01]
  exit: 6

- name: expected-but-dangling
  keys: *hourly
  files: [dt=1/hour=00/f]
  registered: {dt=1/hour=01: ""}
  args: [--expect, dt=1]
  exit: 6
  added: {dt=1/hour=00: ""}
  findings: [dangling dt=1/hour=01]

- name: expected-beats-check
  keys: *hourly
  files: [dt=1/hour=00/f, dt=1/hour=01/]
  args: [--expect, dt=1, --check]
  exit: 6
  findings: [empty dt=1/hour=01]

- name: expected-as-if-applied
  keys: [d string]
  files: [d=1/f]
  args: [--expect, d=1, --dry-run]

- name: retention-keeps-old-directories-out
  keys: [dt string]
  files: ['{{at "-24h" "dt=2006-01-02"}}/f', dt=2019-03-01/f, dt=latest/f]
  args: [--retention, 30d, --force]
  added: {'{{at "-24h" "dt=2006-01-02"}}': "", dt=latest: ""}
  findings: [expired dt=2019-03-01]
