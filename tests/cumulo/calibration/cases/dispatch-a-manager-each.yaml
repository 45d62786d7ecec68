# Three submissions hand their two tasks over side by side, at 1 and 2 s.
# expect makespan_s = 7
platform: {datacenters: [{name: dc, vms: [{name: vm, cores: 8}]}]}
workflows:
  - {name: w, count: 3, dispatch: 1/s, tasks: [{name: a, runtime: 5 s}, {name: b, runtime: 5 s}]}
