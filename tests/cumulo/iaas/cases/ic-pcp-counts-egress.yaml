# The VM that saves a cent would cost $9 in egress.
# expect cost_usd = 1
# expect planned_cost_usd = 1
platform:
  datacenters:
  - name: west
    vms:
    - name: w
      count: 4
      price: $0.99/h
      autoscale: {}
  - name: east
    egress_price: $0.09/GB
    vms:
    - name: e
      count: 4
      price: $1/h
      autoscale: {}
  wan: {bandwidth: 1 GB/s}
workflows:
- name: job
  deadline: 3 h
  datasets:
  - {name: raw, size: 100 GB, at: east}
  tasks:
  - name: a
    runtime: 1 h
    inputs: [raw]
policies: {scheduler: ic-pcp}
