# The pool is used up, so the second task takes the VM once it is free, late as it is.
# expect makespan_s = 200
# expect deadlines_met_share = 0.5
# expect tardiness_mean_s = 50
platform: {datacenters: [{name: region, vms: [{name: vm, price: $1/h, autoscale: {}}]}]}
workflows: [{name: w, count: 2, deadline: 100 s, tasks: [{name: a, runtime: 100 s}]}]
policies: {scheduler: epsm}
