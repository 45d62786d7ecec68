# Three tasks cannot wait. Two fit the first VM that is leased, and the third needs another.
# expect leases = 2
# expect makespan_s = 130
platform:
  datacenters: [{name: region, vms: [{name: vm, count: 8, cores: 2, boot: 30 s, price: $1/h, autoscale: {}}]}]
workflows: [{name: w, count: 3, deadline: {factor: 1}, tasks: [{name: a, runtime: 100 s}]}]
policies: {scheduler: epsm}
