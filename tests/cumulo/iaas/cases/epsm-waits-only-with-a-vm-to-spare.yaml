# Only one of the two tasks could lease the one VM later.
# expect makespan_s = 1200
platform:
  datacenters:
  - name: d
    vms:
    - name: v
      count: 1
      price: $1/h
      bandwidth: 10 MB/s
      autoscale: {}
workflows:
- name: w
  deadline: 1 h
  tasks:
  - {name: a, runtime: 10 min}
  - {name: b, runtime: 10 min}
policies: {scheduler: epsm}
