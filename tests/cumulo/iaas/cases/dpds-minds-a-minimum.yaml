# $10 pays for one increment of 7 min. The second would bring the bill to $14.
# expect cost_usd = 10
# expect workflows_aborted = 1
platform:
  datacenters:
  - name: d
    vms:
    - name: v
      count: 4
      price: $60/h
      billing: {increment: 7 min, minimum: 10 min}
      autoscale: {}
workflows:
- name: w
  tasks:
  - {name: a, runtime: 9 min}
policies:
  scheduler:
    dpds: {deadline: 1 h, budget: $10}
