# A made-up query log, replayed with each of its users as a tenant.
name: A replayed log

platform:
  datacenters:
    - name: dc
      vms:
        - {name: worker, count: 2, disk_bandwidth: 100 MB/s}

tenants:
  - name: user
    arrivals: {replay: {file: data/query-log.csv}}
    sla: {latency: 500 ms}

policies: {dispatcher: fair}
