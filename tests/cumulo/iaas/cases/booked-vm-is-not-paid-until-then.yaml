# The dear VM is booked for six minutes in five hours, which pays for nothing before.
# expect cost_usd = 10
# expect planned_cost_usd = 10
platform:
  datacenters:
  - name: d
    vms:
    - name: cheap
      count: 2
      price: $1/h
      autoscale: {}
    - name: dear
      count: 2
      price: $10/h
      autoscale: {}
workflows:
- name: one
  deadline: 10 h
  tasks:
  - {name: a, runtime: 5 h, vm: cheap}
  - name: b
    runtime: 6 min
    vm: dear
    after: [a]
- name: two
  deadline: 10 h
  tasks:
  - {name: a, runtime: 4 h}
policies: {scheduler: prolis}
