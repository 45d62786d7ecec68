# The work costs $10 on one group and $2 on the other.
# expect workflows_completed = 1
# expect cost_usd = 2
platform:
  datacenters:
  - name: d
    vms:
    - name: cpu
      count: 4
      price: $1/h
      autoscale: {}
    - name: gpu
      count: 4
      price: $2/h
      autoscale: {}
workflows:
- name: one
  tasks:
  - name: a
    runtimes: {cpu: 10 h, gpu: 1 h}
policies:
  scheduler:
    dpds: {deadline: 6 h, budget: $6}
