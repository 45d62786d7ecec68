name: Time, money and disclosure in a hybrid cloud
description: >
  The experiment of Oktay et al. (IEEE CLOUD 2012) on forty queries of our own. The money limit is a share of
  the all-public cost, $228.02. The disclosure limit is a share of the all-public disclosure when 10% of
  lineitem's rows are sensitive, 525,097,200 cells.
scenario: ../scenarios/hybrid-tpch.yaml
vary:
  money:
    variants:
      25%: {hybrid.limits.money: 25%}
      50%: {hybrid.limits.money: 50%}
      75%: {hybrid.limits.money: 75%}
      100%: {hybrid.limits.money: 100%}
  disclosure:
    variants:
      0%: {hybrid.limits.disclosure: 0}
      10%: {hybrid.limits.disclosure: 52509720}
      25%: {hybrid.limits.disclosure: 131274300}
      50%: {hybrid.limits.disclosure: 262548600}
      75%: {hybrid.limits.disclosure: 393822900}
      100%: {hybrid.limits.disclosure: 525097200}
  sensitivity:
    variants:
      1%: {hybrid.catalog.tables.lineitem.sensitive_fraction: 1%}
      5%: {hybrid.catalog.tables.lineitem.sensitive_fraction: 5%}
      10%: {hybrid.catalog.tables.lineitem.sensitive_fraction: 10%}
compare:
  by: sensitivity
  baseline: 1%
  metrics: [hybrid.planned_time_ratio, hybrid.time_s, hybrid.money_usd, hybrid.disclosure_cells]
