# Six workflows fill the hour. The seventh is rejected, and its client submits no more.
# expect workflows_completed = 6
# expect workflows_rejected = 1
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
  deadline: 1 h
  arrivals:
    clients: {count: 1}
  duration: 2 h
  tasks:
  - {name: a, runtime: 10 min}
policies:
  scheduler:
    dpds: {deadline: 1 h, budget: $4}
