# The memory holds two tasks at a time, so 200 of 10 s take 1,000 s. A planner sees only 64 of them one by one.
# expect makespan_s = 1000
# expect planned_makespan_s = 1000 +- 0.5%
platform:
  datacenters: [{name: dc, vms: [{name: v, cores: 8, memory: 8 GB}]}]
workflows:
  - {name: w, count: 200, tasks: [{name: t, runtime: 10 s, memory: 3 GB}]}
