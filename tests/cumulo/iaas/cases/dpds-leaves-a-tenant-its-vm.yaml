# The budget ends after an hour, but the query that holds the VM is not cut off.
# expect queries_completed = 1
# expect latency_max_s = 3600
# expect workflows_aborted = 1
# expect cost_usd = 2
platform:
  datacenters: [{name: region, vms: [{name: vm, cores: 2, price: $1/h, billing: {increment: 1 h}, autoscale: {}}]}]
workflows: [{name: w, tasks: [{name: a, runtime: 3 h}]}]
tenants: [{name: t, arrivals: {at: [30 min]}, queries: [{name: q, cpu: 1 h}]}]
policies: {scheduler: {dpds: {deadline: 100 min, budget: $1}}}
