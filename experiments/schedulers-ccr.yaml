name: Schedulers by the ratio of communication to computation
description: >-
  Layered workflows of 100 tasks, whose inputs take from a hundredth to ten times as long to move at 1 Gbps
  as the tasks take to compute.
scenario: ../scenarios/schedulers.yaml
set:
  workflows.job.generate.shape: layered
vary:
  policies.scheduler:
    [heft, cpop, peft, dls, min-min, max-min, sufferage, refine, dynamic, data-local, fifo, round-robin, random]
  workflows.job.generate.ccr: [0.01, 0.1, 1, 10]
replications: 8
compare:
  by: policies.scheduler
  baseline: heft
  across: workflows.job.generate.ccr
  metrics: [makespan_s]
