# At 10 min both VMs would end the second task at once. `paid` has fifty minutes left, so `fresh` is never leased.
# expect leases = 1
# expect compute_usd = 1
platform:
  datacenters:
    - name: dc
      vms:
        - &vm {name: fresh, price: $1/h, billing: {increment: 1 h}, autoscale: {max: 1}}
        - {<<: *vm, name: paid}
workflows:
  - {name: first, tasks: [{name: a, runtime: 1 min, vm: paid}]}
  - {name: second, start: 10 min, tasks: [{name: b, runtime: 1 min}]}
