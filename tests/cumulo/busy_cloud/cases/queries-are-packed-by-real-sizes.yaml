# 3.99 GB twice fits an 8 GB VM, but 4.01 GB twice does not: three VMs boot at once.
# expect leases = 3
# expect makespan_s = 130
platform:
  datacenters: [{name: dc, vms: [{name: v, cores: 4, memory: 8 GB, boot: 30 s, autoscale: {max: 8}}]}]
tenants:
  - {name: a, arrivals: {at: [0 s, 0 s]}, queries: [{name: q, cpu: 100 s, memory: 3.99 GB}]}
  - {name: b, arrivals: {at: [0 s, 0 s]}, queries: [{name: q, cpu: 100 s, memory: 4.01 GB}]}
