# The hour before the release needs no VM.
# expect normalized_cost = 1
platform:
  datacenters:
  - name: d
    vms:
    - name: slow
      count: 4
      price: $1/h
      autoscale: {}
workflows:
- name: one
  deadline: {factor: 2}
  budget: {factor: 2}
  tasks:
  - {name: a, runtime: 10 min, release: 1 h}
policies: {scheduler: ic-pcp}
