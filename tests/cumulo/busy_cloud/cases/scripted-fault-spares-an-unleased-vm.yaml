# The VM is not leased at 5 s, so it is there to be had at 10 s.
# expect makespan_s = 11
platform: {datacenters: [{name: dc, vms: [{name: v, autoscale: {max: 1}}]}]}
workflows: [{name: w, start: 10 s, tasks: [{name: t, runtime: 1 s}]}]
faults: [{vm: v-0, at: 5 s}]
