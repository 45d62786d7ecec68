# Of three idle VMs two go after an hour and one after two. The one that is left is fully busy, so a VM is leased back, twice.
# expect cost_usd = 10
# expect leases = 6
# expect makespan_s = 12600
platform:
  datacenters:
    - {name: region, vms: [{name: vm, count: 8, price: $1/h, billing: {increment: 1 h}, autoscale: {}}]}
workflows: [{name: w, tasks: [{name: a, runtime: 3.5 h}]}]
policies: {scheduler: {dpds: {deadline: 4 h, budget: $16}}}
