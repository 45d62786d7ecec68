# Only one of two VMs gets a second hour. The other task is cut off, starts again at 90 min and is aborted at 2 h.
# expect cost_usd = 3
# expect task.a.finish_s = 5400
# expect workflows_aborted = 1
# expect wasted_s = 5400 +- 0.001%
# expect ensemble_score = 1
platform:
  datacenters:
    - {name: region, vms: [{name: vm, count: 8, price: $1/h, billing: {increment: 1 h}, autoscale: {}}]}
workflows:
  - {name: first, tasks: [{name: a, runtime: 90 min}]}
  - {name: second, priority: 1, tasks: [{name: b, runtime: 90 min}]}
policies: {scheduler: {dpds: {deadline: 2 h, budget: $3}}}
