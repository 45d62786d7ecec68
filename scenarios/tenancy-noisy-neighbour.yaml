# Seven quiet tenants share four workers with one that runs a heavy report every half minute.
name: A noisy neighbour

platform:
  datacenters:
    - name: dc
      storage_price: $0.10/GB/month
      vms:
        - {name: worker, count: 4, cores: 8, slots: 32, memory: 32 GB, disk_bandwidth: 800 MB/s, price: $0.40/h}

tenants:
  - name: quiet
    count: 7
    arrivals: {poisson: 40/s}
    duration: 2 min
    sla: {latency: 150 ms, penalty: $0.0001}
    mix: tpc-c
  - name: noisy
    arrivals: {bursts: {size: 300, every: 30 s}}
    duration: 2 min
    queries:
      - {name: report, cpu: {lognormal: {mean: 300 ms, cv: 0.5}}, io: 20 MB, memory: 200 MB}

policies: {isolation: separate-database}
