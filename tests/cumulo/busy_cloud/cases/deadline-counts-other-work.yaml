# The free VM is taken for an hour, so only the one that costs money keeps the deadline.
# expect task.t.finish_s = 101
# expect compute_usd = 1
platform:
  datacenters:
    - {name: dc, vms: [{name: own}, {name: rented, price: $36/h, autoscale: {max: 1}}]}
tenants:
  - {name: q, vms: own, arrivals: {at: [0 s]}, queries: [{name: long, cpu: 1 h}]}
workflows:
  - {name: w, start: 1 s, tasks: [{name: t, runtime: 100 s}]}
policies: {scheduler: {deadline: {deadline: 200 s}}}
