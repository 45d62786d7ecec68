# The copy takes 1,000 s, so only the fast VM is in time.
# expect makespan_s = 2500
# expect planned_makespan_s = 2500
platform:
  datacenters:
  - name: d
    vms:
    - name: s
      price: $1/h
      autoscale: {}
    - name: f
      speed: 2
      price: $3/h
      autoscale: {}
  - {name: far}
  wan: {bandwidth: 1 MB/s}
workflows:
- name: w
  deadline: 1 h
  datasets:
  - name: x
    size: 1 GB
    at: [d, far]
  tasks:
  - name: a
    runtime: 50 min
    outputs: [x]
policies: {scheduler: ic-pcp}
