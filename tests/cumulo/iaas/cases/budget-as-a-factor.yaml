# The cheapest run costs $2. One and a half times that pays for a fast VM for one of the two tasks.
# expect cost_usd = 3
# expect makespan_s = 125
# expect budgets_met_share = 1
# expect normalized_cost = 1.5
platform:
  datacenters:
    - name: region
      vms:
        - {name: slow, count: 2, price: $36/h, autoscale: {}}
        - {name: fast, count: 2, speed: 4, price: $288/h, autoscale: {}}
workflows:
  - {name: w, budget: {factor: 1.5}, tasks: [{name: a, runtime: 100 s}, {name: b, runtime: 100 s, after: [a]}]}
policies: {scheduler: budget-heft}
