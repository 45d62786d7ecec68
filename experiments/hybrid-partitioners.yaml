name: The hybrid partitioners against the optimum
description: The forty queries at 5% sensitivity. Each limit is a share of what sending every query public would take.
scenario: ../scenarios/hybrid-tpch.yaml
vary:
  hybrid.limits.money: [25%, 50%, 75%, 100%]
  hybrid.limits.disclosure: [0%, 50%, 90%, 100%]
  policies.partitioner: [exact, cpp-dp, greedy]
compare:
  by: policies.partitioner
  baseline: exact
  metrics: [hybrid.planned_time_s]
