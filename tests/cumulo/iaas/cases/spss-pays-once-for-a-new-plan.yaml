# The crash wastes a minute, and leaves enough for the second workflow.
# expect workflows_completed = 2
# expect cost_usd = 3.1833 +- 0.01%
platform:
  datacenters:
  - name: d
    vms:
    - name: v
      count: 4
      price: $1/h
      autoscale: {}
workflows:
- name: one
  tasks:
  - {name: a, runtime: 10 min}
  - name: b
    runtime: 2 h
    after: [a]
- name: two
  start: 1 h
  tasks:
  - {name: a, runtime: 1 h}
faults:
- {vm: v-0, at: 1 min, for: 1 s}
policies:
  scheduler:
    spss: {deadline: 6 h, budget: $4}
