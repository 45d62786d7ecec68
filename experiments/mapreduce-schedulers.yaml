name: MapReduce job schedulers
description: >-
  Fair sharing lets small jobs past large ones, but a small job seldom finds a slot beside its data.
  With delay scheduling it waits a few seconds for one.
scenario: ../scenarios/mapreduce.yaml
vary:
  policies.job_scheduler: [fifo, fair, delay]
replications: 10
compare:
  by: policies.job_scheduler
  baseline: [fifo, fair]
  metrics:
    - mapreduce.small.job_time_mean_s
    - mapreduce.medium.job_time_mean_s
    - mapreduce.huge.job_time_mean_s
    - mapreduce.node_local_share
    - network_bytes
    - makespan_s
