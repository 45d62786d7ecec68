name: Replication under failures
description: >-
  Each further copy costs time and traffic when it is written. Without enough copies, crashes destroy blocks and
  fail the jobs that need them. Such variants get no verdict, and the sweep exits with code 3; runs.csv counts
  their failed jobs.
scenario: ../scenarios/mapreduce-failures.yaml
vary:
  mapreduce.replication: [1, 2, 3]
  failures:
    variants:
      none: {faults: []}
      crashes: {}
replications: 10
compare:
  by: mapreduce.replication
  baseline: 3
  metrics: [mapreduce.job_time_mean_s, network_bytes, mapreduce.attempts_repeated]
