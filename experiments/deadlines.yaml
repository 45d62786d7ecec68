name: The cost of a deadline on leased VMs
description: >-
  Five scientific workflows of 50 tasks on nine types of VM, billed by the hour or by five minutes. Each deadline is
  a multiple of the workflow's fastest time.
scenario: ../scenarios/deadline.yaml
vary:
  policies.scheduler: [ic-pcp, prolis, pso, moheft, heft, deadline]
  workflows.job.deadline.factor: [1.5, 2, 3, 5]
  increment:
    variants:
      1 h: {platform.datacenters.region.vms.vm.billing.increment: 1 h}
      5 min: {platform.datacenters.region.vms.vm.billing.increment: 5 min}
  workflows.job.noise: [0, 0.1]
  workflows.job.generate.shape: [montage, cybershake, epigenomics, ligo, sipht]
replications: 2
compare:
  by: policies.scheduler
  baseline: ic-pcp
  across: workflows.job.generate.shape
  metrics: [normalized_cost, deadlines_met_share]
