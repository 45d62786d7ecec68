name: Replication under failures
description: >-
  Each further copy costs network traffic when it is written and repaired. Without enough of them,
  crashes destroy blocks and fail the jobs that need those.
scenario: ../scenarios/mapreduce-failures.yaml
vary:
  mapreduce.replication: [1, 2, 3]
replications: 10
compare:
  by: mapreduce.replication
  baseline: 3
  metrics: [mapreduce.jobs_failed, mapreduce.blocks_lost, mapreduce.job_time_mean_s, network_bytes]
