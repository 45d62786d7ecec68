# Open from 10 to 20 s of each minute. `b` drains the VM until 26 s, and `c` waits for the next round.
# expect task.b.finish_s = 26
# expect task.c.start_s = 70
# expect vm_hours = 0.00666667 +- 0.001%
platform:
  datacenters:
    - name: dc
      vms:
        - name: v
          autoscale: {policy: {schedule: {steps: [{at: 10 s, vms: 1}, {at: 20 s, vms: 0}], repeat: 1 min}}}
workflows: [{name: w, tasks: [{name: a, runtime: 8 s}, {name: b, runtime: 8 s}, {name: c, runtime: 8 s}]}]
policies: {scheduler: fifo}
