name: Provisioning for the peak, for the mean, or elastically
description: >
  Cost against SLA breaches over one day. The load needs 4.1 cores on average, 7.6 at its daily peak and
  11.6 during a spike that the schedule does not foresee.
scenario: ../scenarios/tenancy-daily.yaml
vary:
  provisioning:
    variants:
      peak: {platform.datacenters.dc.vms.worker.autoscale: null, platform.datacenters.dc.vms.worker.count: 14}
      mean: {platform.datacenters.dc.vms.worker.autoscale: null, platform.datacenters.dc.vms.worker.count: 6}
      schedule:
        platform.datacenters.dc.vms.worker.autoscale.policy:
          schedule: {steps: [{at: 0 h, vms: 3}, {at: 5 h, vms: 7}, {at: 9 h, vms: 10}, {at: 20 h, vms: 6}]}
      target-utilization: {}
      queue-length: {platform.datacenters.dc.vms.worker.autoscale.policy: {queue-length: {idle: 1 min}}}
      on-demand: {platform.datacenters.dc.vms.worker.autoscale.policy: {on-demand: {idle: 1 min}}}
replications: 5
compare: {by: provisioning, baseline: peak, metrics: [cost_usd, sla_breach_share, latency_p99_s]}
goal: {minimize: cost_usd, subject_to: {sla_breach_share: {max: 0.01}}}
