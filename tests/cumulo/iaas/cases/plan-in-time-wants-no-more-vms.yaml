# The plan is in time on the VM that it leases, so the other group is not grown for it.
# expect cost_usd = 3
# expect planned_cost_usd = 3
platform:
  datacenters:
  - name: d
    vms:
    - name: q
      count: 8
      price: $1/h
      billing: {increment: 1 h}
      autoscale: {policy: queue-length}
    - name: f
      count: 8
      speed: 2
      price: $3/h
      billing: {increment: 1 h}
      autoscale: {}
workflows:
- name: w
  deadline: 2 h
  tasks:
  - {name: a, runtime: 6 min}
  - {name: b, runtime: 6 min}
  - {name: c, runtime: 6 min}
  - {name: d, runtime: 6 min}
policies: {scheduler: deadline}
