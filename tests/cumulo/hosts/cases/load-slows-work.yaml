# A load of 0.2 keeps its whole share against a query next door, and later slows a task inside its own VM.
# expect latency_mean_s = 5
# expect task.a.finish_s = 16
# expect makespan_s = 20
# expect hosts.overload_share = 0.25
# expect hosts.unmet_share = 0.072463768 +- 0.0001%
# Working: the query's 4 s take 4 / 0.8. The task shares one core with the load, 1 to 0.2, so its 5 s take 6 s.
# Demand is 1.2 x 5 + 0.2 x 5 + 1 x 6 + 0.2 x 4 = 13.8, and 0.2 x 5 of it is unmet.
platform:
  datacenters:
    - name: dc
      hosts: [{name: h}]
      overcommit: {cpu: 2}
      vms: [{name: quiet}, {name: db}]
loads:
  - {name: hum, vms: quiet, values: [0.2], step: 20 s}
tenants:
  - name: t
    vms: db
    arrivals: {at: [0 s]}
    queries: [{name: q, cpu: 4 s}]
workflows:
  - name: w
    tasks: [{name: a, runtime: 5 s, release: 10 s, vm: quiet-0}]
policies: {scheduler: fifo}
