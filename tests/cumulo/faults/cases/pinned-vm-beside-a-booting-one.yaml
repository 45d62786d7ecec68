# v-0 crashes at 1 s, and v-1 boots to keep the minimum. v-0 is leased again at its repair all the same.
# expect makespan_s = 17
platform: {datacenters: [{name: dc, vms: [{name: v, count: 2, boot: 10 s, autoscale: {min: 1}}]}]}
workflows: [{name: w, tasks: [{name: a, runtime: 5 s, vm: v-0}]}]
faults: [{vm: v-0, at: 1 s, for: 1 s}]
