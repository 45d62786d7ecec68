# The group has been chosen when a workflow comes that needs another.
# expect workflows_rejected = 1
# expect stderr ~ rejected `two`
platform:
  datacenters:
  - name: d
    vms:
    - name: cpu
      count: 4
      price: $1/h
      autoscale: {}
    - name: big
      count: 4
      cores: 4
      price: $5/h
      autoscale: {}
workflows:
- name: one
  tasks:
  - {name: a, runtime: 10 min}
- name: two
  tasks:
  - {name: a, runtime: 10 min, cores: 4}
  start: 1 s
policies:
  scheduler:
    dpds: {deadline: 6 h, budget: $100}
