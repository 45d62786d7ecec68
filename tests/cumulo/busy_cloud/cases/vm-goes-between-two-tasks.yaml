# Nothing keeps the VM for the ten hours between its tasks. Each lease is a boot and an hour.
# expect makespan_s = 39600
# expect leases = 2
# expect compute_usd = 2.2
platform:
  datacenters: [{name: dc, vms: [{name: v, price: $1/h, boot: 6 min, autoscale: {max: 1}}]}]
workflows:
  - {name: w, tasks: [{name: a, runtime: 1 h}, {name: b, runtime: 1 h, release: 10 h}]}
