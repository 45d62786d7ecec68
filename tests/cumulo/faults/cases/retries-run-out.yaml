# The second crash uses up the one retry.
# expect exit = 3
# expect tasks_failed = 1
# expect tasks_unfinished = 0
# expect wasted_s = 7
platform:
  datacenters: [{name: dc, vms: [{name: v}]}]
workflows: [{name: w, tasks: [{name: a, runtime: 10 s}]}]
faults: [{vm: v, at: 3 s, for: 1 s}, {vm: v, at: 8 s, for: 1 s}]
recovery: {retries: 1}
