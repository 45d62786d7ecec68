# At the deadline a fifth of the upload has been sent and paid for, and its room in the store is given back.
# expect wan_bytes = 2000000000 +- 0.001%
# expect egress_usd = 2 +- 0.001%
# expect workflows_aborted = 1
# expect deadlines_met_share = 0
# expect budgets_met_share = 0
# expect queries_completed = 1
platform:
  datacenters: [{name: region, egress_price: $1/GB, vms: [{name: vm}]}, {name: archive}]
  wan: {bandwidth: 100 MB/s}
workflows:
  - name: w
    deadline: 1 h
    budget: $100
    deliver_to: archive
    datasets: [{name: out, size: 10 GB}]
    tasks: [{name: a, runtime: 10 s, outputs: [out]}]
tenants: [{name: t, arrivals: {at: [10 min]}, queries: [{name: q, cpu: 1 s}]}]
policies: {scheduler: {dpds: {deadline: 30 s, budget: $1}}}
