# Two long tasks hold 1 slot until the check at 10 s (wanted: 1 / 0.5 = 2 VMs), then 2 (wanted: 4 from 20 s).
# expect task.b.start_s = 10
# expect leases = 4
# expect vm_hours = 0.10833333 +- 0.001%
platform:
  datacenters:
    - name: dc
      vms: [{name: v, autoscale: {min: 1, max: 9, policy: {target-utilization: {target: 0.5, every: 10 s}}}}]
workflows: [{name: w, tasks: [{name: a, runtime: 110 s}, {name: b, runtime: 100 s}]}]
policies: {scheduler: fifo}
