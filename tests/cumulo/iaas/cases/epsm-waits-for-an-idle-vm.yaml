# `a` leases at the last step of 10 s that leaves it time. `b` has time to wait, and takes the same VM.
# expect task.a.start_s = 600
# expect task.b.start_s = 1000
# expect leases = 1
# expect deadlines_met_share = 1
platform:
  datacenters:
    - {name: region, vms: [{name: vm, count: 8, price: $1/h, billing: {increment: 1 h}, autoscale: {}}]}
workflows:
  - {name: one, deadline: 1005 s, tasks: [{name: a, runtime: 400 s}]}
  - {name: other, deadline: 1 h, tasks: [{name: b, runtime: 400 s}]}
policies: {scheduler: epsm}
