# a is handed over at 2 s and lost at 5 s. It starts again at 6 s, without the manager.
# expect makespan_s = 16
platform: {datacenters: [{name: dc, vms: [{name: vm}]}]}
workflows: [{name: w, dispatch: 0.5/s, tasks: [{name: a, runtime: 10 s}]}]
faults: [{vm: vm-0, at: 5 s, for: 1 s}]
