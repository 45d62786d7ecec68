# Tenants of a shared database. Things to try:
#   cumulo run scenario.yaml --out results
#   cumulo compare scenario.yaml --vary policies.dispatcher=least-loaded,mtdrsm,fair --replications 10
name: tenants

platform:
  datacenters:
    - name: dc
      vms:
        - name: worker
          count: 4
          cores: 2
          slots: 8                   # queries at once; more than `cores` is time sharing
          memory: 8 GB
          disk_bandwidth: 200 MB/s
          price: $0.10/h

tenants:
  - name: shop
    count: 20                        # shop-0 to shop-19
    skew: 1                          # the k-th has a load in proportion to 1 / k^skew
    arrivals: {poisson: 15/s}        # the mean for each; or every, at, clients, bursts, daily, profile, replay
    duration: 1 min                  # arrivals stop before this time
    warmup: 5 s                      # left out of the latencies and SLAs
    sla: {latency: 200 ms, percentile: 99, penalty: $0.001}
    timeout: 5 s
    mix: tpc-c                       # or ycsb; their demands are illustrative, so measure your own
    changes:
      - {at: 40 s, load: 1.5}

  - name: analyst
    arrivals: {clients: {count: 3, think: {exponential: 2 s}}}
    duration: 1 min
    queries:
      - {name: lookup, weight: 4, cpu: 20 ms, io: 1 MB}
      - {name: report, cpu: {lognormal: {mean: 1 s, cv: 0.5}}, io: 100 MB, memory: 1 GB}

policies:
  dispatcher: mtdrsm                 # `cumulo policies` lists the others
  isolation: shared-schema           # or none, separate-schema, separate-database, hypervisor
