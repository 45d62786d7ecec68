# The two inputs share the downlink, and take 200 s.
# expect makespan_s = 3600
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
  datasets:
  - {name: x, size: 1 GB}
  - {name: y, size: 1 GB}
  tasks:
  - name: a
    runtime: 10 min
    inputs: [x, y]
policies: {scheduler: epsm}
