# At half speed the first save is at 20 s. The crash at 25 s loses the 5 s since, and 10 s of work are left.
# expect wasted_s = 5
# expect makespan_s = 35
platform: {datacenters: [{name: dc, vms: [{name: v}]}]}
workflows: [{name: w, tasks: [{name: a, runtime: 20 s}]}]
faults: [{vm: v, at: 0 s, for: 20 s, slowdown: 2}, {vm: v, at: 25 s, for: 0 s}]
recovery: {checkpoint: {every: 10 s}}
