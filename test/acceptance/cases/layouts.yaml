# Layouts that are learnt from registered partitions, stated by a projection, or suggested.

- name: learnt-bare-values
  tags: [names, store]
  keys: [dt_ int]
  files: [20200305/f, 20200306/f, 20200307/f, 20200308/f]
  registered: {dt_=20200305: "20200305", dt_=20200306: "20200306", dt_=20200307: "20200307"}
  added: {dt_=20200308: "20200308"}

- name: learnt-from-outside-the-window
  tags: [names]
  keys: &hourly [dt string, hour string]
  files: &hours [2020/03/02/01/f, 2020/03/03/04/f, 2020/03/04/05/f, 2020/03/05/06/f, 2020/04/01/07/f]
  registered: &three-hours
    dt=20200302/hour=01: 2020/03/02/01
    dt=20200303/hour=04: 2020/03/03/04
    dt=20200304/hour=05: 2020/03/04/05
  args: [--since, "2020-04-01", --until, "2020-04-02"]
  added: &april {dt=20200401/hour=07: 2020/04/01/07}

- name: learnt-from-outside-a-condition
  keys: *hourly
  files: *hours
  registered: *three-hours
  args: [--where, dt=20200401]
  added: *april

- name: learnt-from-outside-what-is-expected
  keys: *hourly
  files: *hours
  registered: *three-hours
  args: [--expect, dt=20200401/hour=07]
  added: *april

- name: learnt-below-a-level-that-is-key-value
  keys: [region string, dt date]
  files: [region=eu/2020/3/2/f, region=eu/2020/3/4/f, region=eu/2020/3/5/f, region=us/2020/3/5/f]
  registered:
    region=eu/dt=2020-03-02: region=eu/2020/3/2
    region=eu/dt=2020-03-04: region=eu/2020/3/4
    region=eu/dt=2020-03-05: region=eu/2020/3/5
  added: {region=us/dt=2020-03-05: region=us/2020/3/5}

- name: learnt-with-the-time-that-it-spells
  keys: [at string]
  files: *hours
  registered: {at=2020_03_02_01: 2020/03/02/01, at=2020_03_03_04: 2020/03/03/04, at=2020_03_04_05: 2020/03/04/05}
  args: [--since, "2020-04-01T07:00:00Z"]
  added: {at=2020_04_01_07: 2020/04/01/07}

- name: learnt-where-key-value-would-give-other-values
  keys: [dt string]
  files: [dt=20200302/f, dt=20200304/f, dt=20200305/f, dt=20200306/f]
  registered: {dt=2020-03-02: dt=20200302, dt=2020-03-04: dt=20200304, dt=2020-03-05: dt=20200305}
  added: {dt=2020-03-06: dt=20200306}

- name: a-learnt-layout-takes-no-sibling
  keys: [dt string]
  files: [20200302/f, 20200304/f, 20200305/f, 20200306/f, 20200305_bak/f, backup/f, tmp/f]
  registered: &three-days {dt=20200302: "20200302", dt=20200304: "20200304", dt=20200305: "20200305"}
  added: {dt=20200306: "20200306"}
  findings: [stray 20200305_bak, stray backup, stray tmp]

- name: partitions-outside-the-root-hinder-no-learning
  keys: [dt string]
  files: [../cold/a/f, 20200302/f, 20200304/f, 20200305/f, 20200306/f]
  registered: {<<: *three-days, dt=20190101: ../cold/a}
  added: {dt=20200306: "20200306"}

- name: a-given-layout-wins
  keys: [dt string]
  files: [20200302/f, 20200304/f, 20200305/f, 20200306/f, new/20200307/f]
  registered: *three-days
  args: [--layout, "new/{dt}"]
  added: {dt=20200307: new/20200307}
  findings: [stray 20200302, stray 20200304, stray 20200305, stray 20200306]

- name: a-mixed-table-stays-key-value
  keys: [dt string]
  files: [20200302/f, 20200304/f, 20200305/f, 20200306/f, dt=20200307/f, dt=20200308/f]
  registered: {<<: *three-days, dt=20200307: ""}
  added: {dt=20200308: ""}
  findings: [stray 20200302, stray 20200304, stray 20200305, stray 20200306]

- name: a-writer-that-changes-to-key-value-is-followed
  keys: [dt string]
  files: [20200302/f, 20200304/f, 20200305/f, dt=20200307/f]
  registered: *three-days
  added: {dt=20200307: ""}
  findings: [stray 20200302, stray 20200304, stray 20200305]

- name: learnt-where-a-publisher-uses-one-subdirectory
  keys: [dt string]
  files: [dt=20200302/final/f, dt=20200304/final/f, dt=20200305/final/f, dt=20200306/final/f, dt=20200307/draft/f]
  registered: {dt=20200302: dt=20200302/final, dt=20200304: dt=20200304/final, dt=20200305: dt=20200305/final}
  added: {dt=20200306: dt=20200306/final}
  findings: [stray dt=20200307/draft]

- name: two-partitions-give-only-a-suggestion
  keys: *hourly
  files: *hours
  registered: {dt=20200302/hour=01: 2020/03/02/01, dt=20200303/hour=04: 2020/03/03/04}
  findings: [stray 2020]
  says: [dt=20200302/hour=01 for 2020/03/02/01 and dt=20200401/hour=07 for 2020/04/01/07]

- name: month-and-day-that-are-always-equal-settle-nothing
  keys: [dt string]
  files: [2020/01/01/f, 2020/02/02/f, 2020/03/03/f, 2020/03/04/f]
  registered: {dt=2020-01-01: 2020/01/01, dt=2020-02-02: 2020/02/02, dt=2020-03-03: 2020/03/03}
  findings: [stray 2020]

- name: one-supplier-could-be-a-constant
  keys: [supplier string, dt string]
  files: [acme/in/20200302/f, acme/in/20200304/f, acme/in/20200305/f, bolt/in/20200305/f]
  registered: &acme
    supplier=acme/dt=20200302: acme/in/20200302
    supplier=acme/dt=20200304: acme/in/20200304
    supplier=acme/dt=20200305: acme/in/20200305
  findings: [stray acme, stray bolt]
  says: ["--layout '{supplier}/in/{dt}'"]

- name: one-supplier-is-enough-while-there-is-no-other
  keys: [supplier string, dt string]
  files: [acme/in/20200302/f, acme/in/20200304/f, acme/in/20200305/f, acme/in/20200306/f]
  registered: *acme
  added: {supplier=acme/dt=20200306: acme/in/20200306}

- name: a-publishers-run-is-not-learnt
  keys: [dt string]
  files: [20200302/run=7/f, 20200304/run=7/f, 20200305/run=7/f, 20200306/run=7/f]
  registered: {dt=20200302: 20200302/run=7, dt=20200304: 20200304/run=7, dt=20200305: 20200305/run=7}
  findings: [stray 20200302, stray 20200304, stray 20200305, stray 20200306]
  says: [only their writer can choose]

- name: discovery-would-delete-what-a-learnt-layout-adds
  keys: [dt string]
  properties: {discover.partitions: "true", external.table.purge: "true"}
  files: [20200302/f, 20200304/f, 20200305/f, 20200306/f]
  registered: *three-days
  exit: 5
  refused: discovery_deletes_data

- name: a-projection-states-the-layout-and-the-time
  keys: [datehour string]
  properties:
    projection.enabled: "true"
    projection.datehour.type: date
    projection.datehour.format: yyyy/MM/dd/HH
    storage.location.template: "{root}/${datehour}/"
  files: *hours
  args: [--since, "2020-04-01T07:00:00Z"]
  added: {datehour=2020%2F04%2F01%2F07: 2020/04/01/07}
  findings: [projected .]

- name: nothing-is-suggested-where-nothing-fits
  keys: [dt string]
  files: [acme/20200302/f, acme/20200303/f, bolt/20200302/f]
  findings: [stray acme, stray bolt]
  says: ["no layout is suggested: the levels of its directories do not match the keys dt"]
