name: Replicas in the index under skew and faults
description: Each copy of a record is one more worker that can answer a query, and one more that an insert waits for.
scenario: ../scenarios/index-replicas.yaml
vary:
  index.replicas: [1, 2, 3]
  setting:
    variants:
      even: {index.queries.generate.skew: 1, faults: []}
      skewed: {faults: []}
      crashes: {index.queries.generate.skew: 1}
      skewed with crashes: {}
      mostly inserts: {index.queries.generate.skew: 1, index.queries.generate.inserts: 0.9, faults: []}
replications: 5
compare:
  by: index.replicas
  metrics: [index.latency_mean_s, index.latency_p99_s, index.insert_latency_mean_s, network_bytes, utilization]
