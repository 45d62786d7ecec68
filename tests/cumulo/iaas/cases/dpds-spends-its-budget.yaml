# $18 pays for three VMs for six hours, in which 18 of the 20 workflows end.
# expect leases = 3
# expect cost_usd = 18
# expect workflows_completed = 18
# expect workflows_aborted = 2
# expect tasks_aborted = 2
# expect tasks_unfinished = 0
platform:
  datacenters:
    - {name: region, vms: [{name: vm, count: 8, price: $1/h, billing: {increment: 1 h}, autoscale: {}}]}
workflows: [{name: w, count: 20, tasks: [{name: a, runtime: 1 h}]}]
policies: {scheduler: {dpds: {deadline: 6 h, budget: $18}}}
