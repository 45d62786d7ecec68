# The host's $10 are shared by slot time: 10 s for the workflow, and 2.5 s for the tenant.
# expect compute_usd = 10
# expect cost.workflows_usd = 8
# expect cost.tenants_usd = 2
platform:
  datacenters:
    - name: dc
      hosts: [{name: h, cores: 2, price: $1/s}]
      vms: [{name: batch}, {name: db}]
workflows: [{name: w, tasks: [{name: a, runtime: 10 s, vm: batch}]}]
tenants: [{name: t, vms: db, arrivals: {at: [0 s]}, queries: [{name: q, cpu: 2.5 s}]}]
