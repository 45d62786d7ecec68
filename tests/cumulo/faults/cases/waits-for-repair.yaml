# The repair that waiting work needs keeps the run alive. A crashed VM stays on the bill.
# expect makespan_s = 26
# expect cost_usd = 0.026
platform:
  datacenters: [{name: dc, vms: [{name: v, price: $3.6/h}]}]
workflows: [{name: w, tasks: [{name: a, runtime: 10 s}]}]
faults: [{vm: v, at: 6 s, for: 10 s}, {vm: v, at: 1 h, for: 1 h}]
