name: The dispatchers on six loads
description: >
  Which dispatcher breaches the fewest SLAs on the same workers, and what it pays in latency. `static` is left out,
  since each load has more tenants than workers.
scenario: ../scenarios/tenancy-tiers.yaml
vary:
  policies.dispatcher: [triage, least-loaded, fair, mtdrsm, power-of-two, round-robin, random]
  load:
    variants:
      tiers: {}
      # A few queries of web shops and analysts take far longer than their class's mean.
      heavy tail:
        platform.datacenters.dc.vms:
          - {name: worker, count: 4, cores: 4, slots: 8, disk_bandwidth: 500 MB/s, price: $0.20/h}
        tenants:
          - name: shop
            count: 20
            skew: 1
            arrivals: {poisson: 9/s}
            duration: 10 min
            sla: {latency: 500 ms, penalty: $0.001}
            queries:
              - {name: lookup, weight: 9, cpu: {lognormal: {mean: 15 ms, cv: 1.5}}, io: {exponential: 0.5 MB}}
              - {name: basket, cpu: {pareto: {min: 30 ms, shape: 2.2}}, io: {exponential: 2 MB}}
          - name: analyst
            count: 5
            arrivals: {poisson: 0.93/s}
            duration: 10 min
            sla: {latency: 60 s, penalty: $0.01}
            queries:
              - {name: adhoc, cpu: {pareto: {min: 1.2 s, shape: 1.9}}, io: {lognormal: {mean: 40 MB, cv: 2}}}
      # Two tenants each send a burst of reports about twice a minute.
      noisy:
        platform.datacenters.dc.vms:
          - {name: worker, count: 4, cores: 4, slots: 16, memory: 32 GB, disk_bandwidth: 800 MB/s, price: $0.20/h}
        tenants:
          - name: quiet
            count: 7
            arrivals: {poisson: 70/s}
            duration: 3 min
            sla: {latency: 100 ms, penalty: $0.0001}
            mix: tpc-c
          - name: noisy
            count: 2
            arrivals: {bursts: {size: 100, every: {uniform: [15 s, 45 s]}}}
            duration: 3 min
            sla: {latency: 30 s, penalty: $0.001}
            queries:
              - {name: report, cpu: {lognormal: {mean: 500 ms, cv: 0.5}}, io: 20 MB, memory: 200 MB}
      # Dashboards and batch jobs follow the working day on an autoscaled group, with a surge at 18:00.
      daily:
        platform.datacenters.dc.vms:
          - name: worker
            count: 40
            cores: 2
            boot: 2 min
            price: $0.10/h
            billing: {increment: 1 s, minimum: 60 s}
            autoscale: {min: 2, policy: {target-utilization: {target: 0.95}}}
        tenants:
          - name: dashboard
            count: 10
            arrivals: {daily: {mean: 0.3/s, peak: 0.54/s, peak_at: 14 h}}
            duration: 24 h
            warmup: 10 min
            changes: [{at: 18 h, load: 2}, {at: 18.5 h, load: 1}]
            sla: {latency: 5 s, penalty: $0.001}
            queries:
              - {name: panel, cpu: {lognormal: {mean: 1 s, cv: 0.5}}}
          - name: batch
            count: 5
            arrivals: {daily: {mean: 0.06/s, peak: 0.1/s, peak_at: 12 h}}
            duration: 24 h
            warmup: 10 min
            sla: {latency: 15 min, penalty: $0.01}
            queries:
              - {name: job, cpu: {lognormal: {mean: 30 s, cv: 1}}}
      # The tiers on three quarters of their capacity.
      overload:
        platform.datacenters.dc.vms.old.count: 2
      # Equal queries with one SLA of three times their work, at 90% load.
      one SLA:
        platform.datacenters.dc.vms: [{name: worker, count: 4, cores: 4, price: $0.16/h}]
        tenants:
          - name: tenant
            count: 20
            arrivals: {poisson: 7.2/s}
            duration: 10 min
            sla: {latency: 300 ms, penalty: $0.001}
            queries:
              - {name: page, cpu: {exponential: 100 ms}}
replications: 3
compare:
  by: policies.dispatcher
  metrics: [sla_breach_share, tenants_meeting_sla, latency_mean_s, latency_p99_s, cost_per_month_usd]
