# What a bare workflow file runs on. Every group's cores are raised to those of the widest task.
platform:
  datacenters:
    - name: east
      bandwidth: 10 Gbps
      egress_price: $0.02/GB
      vms: [{name: standard, count: 4, cores: 4, bandwidth: 1 Gbps, price: $0.16/h}]
    - name: west
      bandwidth: 10 Gbps
      egress_price: $0.02/GB
      vms: [{name: fast, count: 2, cores: 4, speed: 2, bandwidth: 1 Gbps, price: $0.40/h}]
    - name: north
      bandwidth: 10 Gbps
      egress_price: $0.02/GB
      vms: [{name: cheap, count: 4, cores: 4, speed: 0.75, bandwidth: 1 Gbps, price: $0.10/h}]
  wan: {bandwidth: 100 MB/s, latency: 30 ms}
