# At 10 s the group shrinks. v-0 is empty at 20 s and goes, and c waits for v-1: 20 + 110 s of leases.
# expect task.c.start_s = 100
# expect vm_hours = 0.036111111111
platform:
  datacenters:
    - name: dc
      vms: [{name: v, autoscale: {policy: {schedule: {steps: [{at: 0 s, vms: 2}, {at: 10 s, vms: 1}]}}}}]
workflows:
  - {name: w, tasks: [{name: a, runtime: 20 s}, {name: b, runtime: 100 s}, {name: c, runtime: 10 s}]}
policies: {scheduler: fifo}
