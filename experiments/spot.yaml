name: Spot against on-demand VMs
description: >-
  One workflow on regular VMs at $0.20/h, and on spot VMs at $0.06/h that last 30 minutes to 8 hours on average,
  with and without checkpoints.
scenario: ../scenarios/spot.yaml
vary:
  lifetime_h:
    variants:
      0.5: {platform.datacenters.cloud.vms.worker.spot.lifetime: 30 min}
      2: {platform.datacenters.cloud.vms.worker.spot.lifetime: 2 h}
      8: {platform.datacenters.cloud.vms.worker.spot.lifetime: 8 h}
  market:
    variants:
      on-demand:
        platform.datacenters.cloud.vms.worker.spot: null
        platform.datacenters.cloud.vms.worker.price: $0.20/h
        recovery.checkpoint: null
      spot: {recovery.checkpoint: null}
      spot-checkpoints: {}
replications: 30
compare: {by: market, baseline: on-demand, metrics: [cost_usd, makespan_s]}
