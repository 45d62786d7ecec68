name: What split queries gain at each disclosure limit
description: >
  The forty queries on TPC-H, of which the twenty that read only lineitem are divisible. The limits are shares of the
  all-public cost and disclosure when 10% of lineitem's rows are sensitive, as they are here.
scenario: ../scenarios/hybrid-tpch.yaml
set: {hybrid.catalog.tables.lineitem.sensitive_fraction: 10%}
vary:
  hybrid.split: [false, true]
  hybrid.limits.money: [50%, 100%]
  hybrid.limits.disclosure: [0%, 10%, 25%, 50%, 75%, 100%]
compare:
  by: hybrid.split
  metrics: [hybrid.time_ratio, hybrid.money_usd, hybrid.disclosure_cells, hybrid.upload_bytes]
