# No plan costs 50 cents, so the cheapest runs, and the miss is counted.
# expect exit = 0
# expect cost_usd = 1
# expect budgets_met_share = 0
platform:
  datacenters:
    - name: region
      vms:
        - {name: slow, count: 2, price: $36/h, autoscale: {}}
        - {name: fast, count: 2, speed: 4, price: $288/h, autoscale: {}}
workflows: [{name: w, budget: $0.50, tasks: [{name: a, runtime: 100 s}]}]
policies: {scheduler: budget-heft}
