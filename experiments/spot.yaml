name: Spot against on-demand VMs
description: >-
  One workflow on regular VMs at $0.20/h, and on spot VMs at $0.06/h that last 30 minutes to 8 hours on average,
  with and without checkpoints.
scenario: ../scenarios/spot.yaml
vary:
  market:
    variants:
      on-demand:
        platform.datacenters.cloud.vms.worker.spot: null
        platform.datacenters.cloud.vms.worker.price: $0.20/h
        recovery.checkpoint: null
      spot 8 h: {platform.datacenters.cloud.vms.worker.spot.lifetime: 8 h, recovery.checkpoint: null}
      spot 8 h checkpoints: {platform.datacenters.cloud.vms.worker.spot.lifetime: 8 h}
      spot 2 h: {platform.datacenters.cloud.vms.worker.spot.lifetime: 2 h, recovery.checkpoint: null}
      spot 2 h checkpoints: {platform.datacenters.cloud.vms.worker.spot.lifetime: 2 h}
      spot 30 min: {platform.datacenters.cloud.vms.worker.spot.lifetime: 30 min, recovery.checkpoint: null}
      spot 30 min checkpoints: {platform.datacenters.cloud.vms.worker.spot.lifetime: 30 min}
replications: 30
compare: {by: market, baseline: on-demand, metrics: [cost_usd, makespan_s]}
