# Three service tiers share old and new VMs, and each peak of their load is a little more than they can serve.
name: tenancy-tiers

platform:
  datacenters:
    - name: dc
      vms:
        - {name: old, count: 4, cores: 4, price: $0.16/h}
        - {name: new, count: 2, cores: 4, speed: 2, price: $0.28/h}

tenants:
  - name: gold
    count: 4
    arrivals: {daily: {mean: 74/s, peak: 90/s, peak_at: 30 s, period: 60 s}}
    duration: 3 min
    sla: {latency: 300 ms, penalty: $0.01}
    queries:
      - {name: get, weight: 4, cpu: {lognormal: {mean: 20 ms, cv: 0.7}}}
      - {name: search, cpu: {lognormal: {mean: 60 ms, cv: 0.7}}}
  - name: silver
    count: 12
    skew: 0.8
    arrivals: {daily: {mean: 9.5/s, peak: 11.5/s, peak_at: 30 s, period: 60 s}}
    duration: 3 min
    sla: {latency: 1 s, penalty: $0.002}
    queries:
      - {name: page, cpu: {lognormal: {mean: 90 ms, cv: 1}}}
  - name: bronze
    count: 30
    skew: 0.8
    arrivals: {daily: {mean: 0.74/s, peak: 0.9/s, peak_at: 30 s, period: 60 s}}
    duration: 3 min
    sla: {latency: 5 s, penalty: $0.001}
    queries:
      - {name: export, cpu: {lognormal: {mean: 400 ms, cv: 1}}}

policies: {dispatcher: triage}
