# The four VMs that are there anyway run all of it.
# expect workflows_completed = 4
platform:
  datacenters:
  - name: d
    vms:
    - {name: own, count: 4}
    - name: v
      count: 4
      price: $1/h
      autoscale: {}
workflows:
- name: one
  count: 4
  tasks:
  - {name: a, runtime: 3 h}
policies:
  scheduler:
    wa-dpds: {deadline: 6 h, budget: $2}
