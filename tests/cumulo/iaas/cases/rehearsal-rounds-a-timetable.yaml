# Six minutes are billed as an hour.
# expect planned_cost_usd = 1
# expect cost_usd = 1
platform:
  datacenters:
  - name: d
    vms:
    - name: t
      price: $1/h
      billing: {increment: 1 h}
      autoscale:
        policy:
          schedule:
            steps:
            - {at: 0 s, vms: 1}
workflows:
- name: w
  deadline: 2 h
  tasks:
  - {name: a, runtime: 6 min}
policies: {scheduler: deadline}
