# It waits no longer than leaves 100 s for the delivery.
# expect deadlines_met_share = 1
platform:
  datacenters:
  - name: d
    vms:
    - name: v
      count: 4
      price: $1/h
      bandwidth: 10 MB/s
      autoscale: {}
workflows:
- name: w
  deadline: 1 h
  deliver_to: d
  datasets:
  - {name: o, size: 1 GB}
  tasks:
  - name: a
    runtime: 10 min
    outputs: [o]
policies: {scheduler: epsm}
