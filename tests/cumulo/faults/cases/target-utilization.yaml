# The check at 0 s finds one slot held and wants 1 / 0.5 VMs. The one at 10 s finds two, and wants four.
# expect task.b.start_s = 0
# expect leases = 4
# expect vm_hours = 0.11666667 +- 0.001%
platform:
  datacenters:
    - name: dc
      vms: [{name: v, autoscale: {min: 1, max: 9, policy: {target-utilization: {target: 0.5, every: 10 s}}}}]
workflows: [{name: w, tasks: [{name: a, runtime: 110 s}, {name: b, runtime: 100 s}]}]
policies: {scheduler: fifo}
