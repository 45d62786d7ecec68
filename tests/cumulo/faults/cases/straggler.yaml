# Eight seconds at a quarter of the speed do two seconds' work.
# expect makespan_s = 16
# expect wasted_s = 0
platform:
  datacenters: [{name: dc, vms: [{name: v}]}]
workflows: [{name: w, tasks: [{name: a, runtime: 10 s}]}]
faults: [{vm: v, at: 2 s, for: 8 s, slowdown: 4}]
