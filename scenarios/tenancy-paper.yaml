# The smallest setting of Pallavi and Jayarekha (2020): 4 tenants on 10 workers. The paper gives no query
# demands or hardware, so these are ours. TPC-C's mean query computes for 9.24 ms, so 160/s is 59% load.
name: Tenants as in the MTDRSM paper

platform:
  datacenters:
    - name: dc
      vms:
        - {name: worker, count: 10, slots: 4, memory: 2 GB, disk_bandwidth: 100 MB/s, price: $0.05/h}

tenants:
  - name: tenant
    count: 4
    arrivals: {poisson: 160/s}
    duration: 12 s
    warmup: 2 s
    sla: {latency: 50 ms, percentile: 95}
    mix: tpc-c

policies: {dispatcher: mtdrsm}
