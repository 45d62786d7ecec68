# Half of the queries mostly compute and half mostly read, so it matters which ones share a worker.
name: Unlike queries

platform:
  datacenters:
    - name: dc
      vms:
        - {name: worker, count: 10, slots: 4, disk_bandwidth: 100 MB/s}

tenants:
  - name: tenant
    count: 4
    arrivals: {poisson: 150/s}
    duration: 30 s
    queries:
      - {name: crunch, cpu: 19 ms, io: 0.1 MB}
      - {name: scan, cpu: 1 ms, io: 1.9 MB}

policies: {dispatcher: mtdrsm}
