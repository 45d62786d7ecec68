name: Index maintenance under drifting data
description: >-
  Inserts widen cubes and deletes leave them sparse. Cutting them again saves contacts and costs CPU time.
scenario: ../scenarios/index-drift.yaml
vary:
  maintenance:
    variants:
      never: {index.maintenance: never}
      every 0.5 s: {index.maintenance: {periodic: {every: 0.5 s}}}
      every 5 s: {index.maintenance: {periodic: {every: 5 s}}}
      every 60 s: {index.maintenance: {periodic: {every: 60 s}}}
      benefit-cost: {index.maintenance: benefit-cost}
  index.partitioning: [contiguous, range]
  index.queries.generate.drift: [0, 0.5]
replications: 3
compare:
  by: maintenance
  metrics: [index.nodes_contacted_mean, index.latency_mean_s, index.maintenance_s, utilization]
