# Only a fast VM ends `a` in time, for $2. `b` costs $0.40 on a slow one, and twice that on a fast one.
# expect cost_usd = 2.4
# expect planned_cost_usd = 2.4
# expect deadlines_met_share = 1
platform:
  datacenters:
    - name: region
      vms:
        - {name: slow, count: 2, price: $36/h, autoscale: {}}
        - {name: fast, count: 2, speed: 4, price: $288/h, autoscale: {}}
workflows: [{name: w, deadline: 50 s, tasks: [{name: a, runtime: 100 s}, {name: b, runtime: 40 s}]}]
policies: {scheduler: pso}
