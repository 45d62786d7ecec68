# Of the hour, the tenant held half of the slot time, `short` an eighth and `long` three eighths. Alone, each would pay $8.
# expect workflow.short.normalized_cost = 0.125
# expect workflow.long.normalized_cost = 0.375
# expect normalized_cost = 0.25
# expect workflow.short.budgets_met_share = 1
# expect workflow.long.budgets_met_share = 0
# expect budgets_met_share = 0.5
platform:
  datacenters: [{name: region, vms: [{name: vm, cores: 4, price: $8/h, billing: {increment: 1 h}}]}]
workflows:
  - {name: short, budget: $1, tasks: [{name: a, runtime: 100 s}]}
  - {name: long, budget: $2, tasks: [{name: b, runtime: 300 s}]}
tenants: [{name: t, arrivals: {at: [0 s]}, queries: [{name: q, cpu: 400 s}]}]
