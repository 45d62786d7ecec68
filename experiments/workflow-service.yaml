name: A workflow service on an elastic pool
description: >-
  Three streams of workflows arrive for four hours, each workflow with a deadline of two to six times its fastest
  time. VMs of four types boot in a minute and are billed by the hour, and run times have 10% noise.
scenario: ../scenarios/workflow-service.yaml
vary:
  policies.scheduler: [epsm, edf, fifo, heft, ic-pcp, prolis]
  arrivals:
    variants:
      3 an hour:
        workflows.ligo.arrivals.poisson: 1/h
        workflows.sipht.arrivals.poisson: 1/h
        workflows.montage.arrivals.poisson: 1/h
      12 an hour:
        workflows.ligo.arrivals.poisson: 4/h
        workflows.sipht.arrivals.poisson: 4/h
        workflows.montage.arrivals.poisson: 4/h
      36 an hour:
        workflows.ligo.arrivals.poisson: 12/h
        workflows.sipht.arrivals.poisson: 12/h
        workflows.montage.arrivals.poisson: 12/h
replications: 6
compare:
  by: policies.scheduler
  baseline: epsm
  metrics: [cost_usd, deadlines_met_share, utilization, leases]
