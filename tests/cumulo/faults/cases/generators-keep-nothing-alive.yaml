# Other VMs fail and are repaired for ever, but none of them can run the task, so the run ends.
# expect exit = 3
# expect tasks_unfinished = 2
# expect stderr ~ down for good
platform:
  datacenters: [{name: dc, vms: [{name: own}, {name: others, count: 20}]}]
workflows: [{name: w, tasks: [{name: a, runtime: 10 s, vm: own}, {name: b, runtime: 1 s, after: [a]}]}]
faults: [{vm: own, at: 1 s}, {vm: others, mtbf: 1 s, repair: 1 min}]
