# The planner counts on four VMs, of which the host holds two, so the tasks run two by two.
# expect makespan_s = 20
# expect compute_usd = 40
platform:
  datacenters:
    - name: dc
      hosts: [{name: h, cores: 2}]
      vms: [{name: v, count: 4, price: $1/s, autoscale: {}}]
workflows:
  - name: w
    tasks: [{name: a, runtime: 10 s}, {name: b, runtime: 10 s}, {name: c, runtime: 10 s}, {name: d, runtime: 10 s}]
