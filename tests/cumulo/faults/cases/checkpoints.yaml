# Saves end at 11 and 22 s, so the crash at 25 s loses 3 s. The last 15 s of work need one more save.
# expect makespan_s = 41
# expect wasted_s = 3
platform:
  datacenters: [{name: dc, vms: [{name: v}]}]
workflows: [{name: w, tasks: [{name: a, runtime: 35 s}]}]
faults: [{vm: v, at: 25 s, for: 0 s}]
recovery: {checkpoint: {every: 10 s, cost: 1 s}}
