# `middle` would need a third hour. `small` is listed first but planned last, in what is left of the second.
# expect ensemble_score = 1.25
# expect workflow.middle.workflows_rejected = 1
# expect tasks_rejected = 1
# expect task.c.finish_s = 6000
# expect planned_cost_usd = 2
# expect cost_usd = 2
platform:
  datacenters:
    - {name: region, vms: [{name: vm, count: 8, price: $1/h, billing: {increment: 1 h}, autoscale: {}}]}
workflows:
  - {name: small, priority: 2, tasks: [{name: c, runtime: 20 min}]}
  - {name: large, tasks: [{name: a, runtime: 80 min}]}
  - {name: middle, priority: 1, tasks: [{name: b, runtime: 60 min}]}
policies: {scheduler: {spss: {deadline: 2 h, budget: $2}}}
