# 200 tenants of very unequal size, who together keep 9.2 cores busy.
name: Workers for 200 tenants

platform:
  datacenters:
    - name: dc
      vms:
        - {name: worker, count: 12, slots: 4, memory: 8 GB, disk_bandwidth: 100 MB/s, price: $0.05/h}

tenants:
  - name: shop
    count: 200
    skew: 0.8
    arrivals: {poisson: 5/s}
    duration: 2 min
    warmup: 5 s
    sla: {latency: 200 ms}
    mix: tpc-c

policies: {dispatcher: mtdrsm}
