# A day's load, from 0.4 cores' worth at night to 7.6 at 14:00, and twice the usual for half an hour at 18:00.
name: A day with a spike

platform:
  datacenters:
    - name: dc
      vms:
        - name: worker
          count: 24
          boot: 2 min
          price: $0.10/h
          billing: {increment: 1 s, minimum: 60 s}
          autoscale: {min: 2, policy: {target-utilization: {target: 0.6}}}

tenants:
  - name: team
    count: 10
    arrivals: {daily: {mean: 0.2/s, peak: 0.38/s, peak_at: 14 h}}
    duration: 24 h
    warmup: 5 min                # the first workers are still booting
    changes:
      - {at: 18 h, load: 2}
      - {at: 18.5 h, load: 1}
    sla: {latency: 10 s, penalty: $0.001}
    timeout: 1 min
    queries:
      - {name: report, cpu: {lognormal: {mean: 2 s, cv: 0.5}}}
