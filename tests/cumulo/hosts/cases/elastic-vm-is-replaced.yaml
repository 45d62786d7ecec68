# The crash at 4 s ends the lease, and the next begins at once on the other host, which takes 2 s to wake.
# expect task.a.finish_s = 16
# expect leases = 2
platform:
  datacenters:
    - name: dc
      hosts: [{name: h, count: 2, wake: 2 s, power: {idle: 100 W, full: 200 W, sleep: 0 W}}]
      vms: [{name: v, autoscale: {}}]
workflows: [{name: w, tasks: [{name: a, runtime: 10 s}]}]
faults: [{host: h-0, at: 4 s}]
