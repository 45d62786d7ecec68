# Work that ends at the instant of a crash has ended.
# expect makespan_s = 10
# expect wasted_s = 0
platform:
  datacenters: [{name: dc, vms: [{name: v}]}]
workflows: [{name: w, tasks: [{name: a, runtime: 10 s}]}]
faults: [{vm: v, at: 10 s}]
