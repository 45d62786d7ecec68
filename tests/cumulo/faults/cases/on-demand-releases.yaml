# Two leases of 10 s of boot, 5 s of work and (the first) 7 s idle.
# expect makespan_s = 115
# expect leases = 2
# expect cost_usd = 0.037
# expect idle_usd = 0.027
# expect under_provisioned_s = 20
# expect over_provisioned_s = 7
platform:
  datacenters:
    - name: dc
      vms: [{name: v, count: 3, boot: 10 s, price: $3.6/h, autoscale: {policy: {on-demand: {idle: 7 s}}}}]
workflows: [{name: w, tasks: [{name: a, runtime: 5 s}, {name: b, runtime: 5 s, release: 100 s}]}]
policies: {scheduler: fifo}
