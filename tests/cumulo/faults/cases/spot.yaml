# The notice comes at 10 s. `a` ends within it, `b` may not start, and the VM is gone from 15 to 35 s, unbilled.
# expect task.a.finish_s = 12
# expect task.b.start_s = 35
# expect spot_reclaims = 1
# expect cost_usd = 0.017
platform:
  datacenters:
    - name: dc
      vms: [{name: v, price: $3.6/h, spot: {lifetime: {constant: 10 s}, notice: 5 s, unavailable: 20 s}}]
workflows: [{name: w, tasks: [{name: a, runtime: 12 s}, {name: b, runtime: 2 s}]}]
policies: {scheduler: fifo}
