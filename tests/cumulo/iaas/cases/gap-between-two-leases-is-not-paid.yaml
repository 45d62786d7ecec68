# The dear VM is leased now and again in five hours, but not between.
# expect cost_usd = 11
# expect planned_cost_usd = 11
platform:
  datacenters:
  - name: d
    vms:
    - name: cheap
      count: 2
      price: $1/h
      autoscale: {}
    - name: dear
      count: 1
      cores: 2
      price: $10/h
      autoscale: {}
workflows:
- name: one
  deadline: 10 h
  tasks:
  - {name: z, runtime: 6 min, vm: dear}
  - name: a
    runtime: 5 h
    vm: cheap
    after: [z]
  - name: b
    runtime: 6 min
    vm: dear
    after: [a]
- name: two
  start: 1 min
  deadline: 10 h
  budget: $5
  tasks:
  - {name: a, runtime: 4 h}
policies: {scheduler: deadline}
