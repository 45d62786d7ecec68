# The host is down from 4 s to 10 s. The task starts again, the load next door goes unmet, and nothing is drawn.
# expect task.a.finish_s = 20
# expect vm_crashes = 2
# expect energy_j = 2450
# expect hosts.unmet_share = 0.125
# Working: 175 W for 14 s. Of a demand of 14 + 0.5 x 20, the load's 0.5 x 6 is unmet.
platform:
  datacenters:
    - name: dc
      hosts: [{name: h, cores: 2, power: {idle: 100 W, full: 200 W}}]
      vms: [{name: v, count: 2}]
loads: [{name: hum, vms: v-1, values: [0.5], step: 20 s}]
workflows: [{name: w, tasks: [{name: a, runtime: 10 s, vm: v-0}]}]
faults: [{host: h-0, at: 4 s, for: 6 s}]
policies: {scheduler: fifo}
