# A quarter of a core takes four times as long, and is fully used.
# expect planned_makespan_s = 40
# expect makespan_s = 40
# expect utilization = 1
platform:
  datacenters: [{name: dc, vms: [{name: micro, cores: 0.25}]}]
workflows: [{name: w, tasks: [{name: a, runtime: 10 s}]}]
