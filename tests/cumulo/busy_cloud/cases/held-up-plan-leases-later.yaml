# A query holds `v` from 5 s to 2005 s, so `b` starts at 2105 s. At $1 a second, `v` costs $2115 and `g` $10.
# expect cost_usd = 2125
platform:
  datacenters:
    - {name: dc, vms: [{name: v, price: $3600/h}, {name: g, price: $3600/h, autoscale: {max: 1}}]}
workflows:
  - name: w
    tasks: [{name: a, runtime: 100 s, vm: v, release: 10 s}, {name: b, runtime: 10 s, vm: g, after: [a]}]
tenants: [{name: q, vms: v, arrivals: {at: [5 s]}, queries: [{name: q, cpu: 2000 s}]}]
