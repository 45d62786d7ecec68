# The paid hour of the dear VM would add nothing to the bill, but `two` would be charged most of it.
# expect budgets_met_share = 1
platform:
  datacenters:
  - name: d
    vms:
    - name: cheap
      count: 2
      price: $1/h
      billing: {increment: 1 h}
      autoscale: {}
    - name: dear
      speed: 2
      price: $10/h
      billing: {increment: 1 h}
      autoscale: {}
workflows:
- name: one
  budget: $10
  tasks:
  - {name: z, runtime: 2 min}
- name: two
  start: 30 s
  budget: $1
  tasks:
  - {name: a, runtime: 40 min}
policies: {scheduler: budget-heft}
