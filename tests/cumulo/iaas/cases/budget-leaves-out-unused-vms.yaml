# An hour on one of the fixed VMs is within the budget, whatever the other three cost.
# expect budgets_met_share = 1
# expect planned_cost_usd = 4
platform:
  datacenters:
  - name: d
    vms:
    - {name: own, count: 4, price: $1/h}
    - name: fast
      speed: 2
      price: $3/h
      autoscale: {}
workflows:
- name: one
  budget: $1.2
  deadline: 5 h
  tasks:
  - {name: z, runtime: 1 h}
policies: {scheduler: budget-heft}
