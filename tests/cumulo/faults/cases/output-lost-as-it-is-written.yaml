# The VM crashes and is back in the instant in which `a` ends. The result is gone, so `a` runs again.
# expect makespan_s = 30
# expect wasted_s = 10
platform: {datacenters: [{name: dc, vms: [{name: v, bandwidth: 1 MB/s}]}]}
workflows:
  - {name: w, deliver_to: dc, datasets: [{name: f, size: 10 MB}], tasks: [{name: a, runtime: 10 s, outputs: [f]}]}
faults: [{vm: v, at: 10 s, for: 0 s}]
