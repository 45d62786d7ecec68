name: Schedulers by workflow shape
description: >-
  Schedulers that need no plan, budget or deadline, on generated workflows of 100 tasks. Moving a
  workflow's inputs at 1 Gbps takes as long as its computing.
scenario: ../scenarios/schedulers.yaml
vary:
  policies.scheduler:
    [heft, cpop, peft, dls, min-min, max-min, sufferage, refine, dynamic, data-local, fifo, round-robin, random]
  workflows.job.generate.shape: [montage, cybershake, epigenomics, ligo, sipht, layered, fork-join, random]
replications: 8
compare:
  by: policies.scheduler
  baseline: heft
  across: workflows.job.generate.shape
  metrics: [makespan_s, wan_bytes]
