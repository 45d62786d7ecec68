name: How partitioning decides what an index can prune
description: Cubes prune only if a worker's records lie close together, which is the partitioning's doing.
scenario: ../scenarios/index.yaml
vary:
  index.routing: [broadcast, rtree]
  index.partitioning: [contiguous, hash, range]
  index.records.generate.distribution: [uniform, clustered, skewed]
replications: 5
compare:
  by: index.routing
  metrics: [index.latency_mean_s, index.nodes_contacted_mean]
