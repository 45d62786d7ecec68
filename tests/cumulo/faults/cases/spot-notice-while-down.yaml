# The notice at 10 s finds the VM down, so it goes at once. It is leased again at the repair, and `a` has time.
# expect makespan_s = 20
# expect cost_usd = 0.018
platform:
  datacenters: [{name: dc, vms: [{name: v, price: $3.6/h, spot: {lifetime: {constant: 10 s}, notice: 5 s}}]}]
workflows: [{name: w, tasks: [{name: a, runtime: 8 s}]}]
faults: [{vm: v, at: 5 s, for: 7 s}]
