# The task starts again in Paris, though Ohio is idle and faster.
# expect task.a.finish_s = 110
platform:
  datacenters:
    - {name: ohio, vms: [{name: o, speed: 10}]}
    - {name: paris, vms: [{name: p}]}
    - {name: dublin, vms: [{name: d, speed: 2}]}
  wan: {}
workflows:
  - name: w
    datasets: [{name: raw, size: 1 MB, residency: [paris, dublin]}]
    tasks: [{name: a, runtime: 100 s, inputs: [raw]}]
faults: [{datacenter: dublin, at: 10 s}]
