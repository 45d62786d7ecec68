# Three tasks of two thirds of a second each end a nanosecond after 2 s.
# expect makespan_s = 2.000000001
platform: {datacenters: [{name: dc, vms: [{name: v, speed: 3}]}]}
workflows:
  - {name: w, tasks: [{name: a, runtime: 2 s}, {name: b, runtime: 2 s}, {name: c, runtime: 2 s}]}
policies: {scheduler: {deadline: {deadline: 2 s}}}
