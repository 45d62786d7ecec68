# The only VM crashes after half an hour that is billed as one. Its task starts again on the next.
# expect task.a.finish_s = 5400
# expect cost_usd = 2
# expect workflows_completed = 1
platform:
  datacenters:
    - {name: region, vms: [{name: vm, count: 8, price: $1/h, billing: {increment: 1 h}, autoscale: {}}]}
workflows: [{name: w, tasks: [{name: a, runtime: 1 h}]}]
faults: [{vm: vm-0, at: 30 min}]
policies: {scheduler: {dpds: {deadline: 3 h, budget: $3}}}
