# HEFT plans a, b and c on the fast VM. It dies at 3 s for good, so all are planned again for the other.
# expect planned_makespan_s = 6
# expect makespan_s = 27
# expect wasted_s = 3
# expect task_retries = 2
platform:
  datacenters: [{name: dc, vms: [{name: fast, speed: 4}, {name: slow}]}]
workflows:
  - name: w
    datasets: [{name: f, size: 1 MB}, {name: g, size: 1 MB}]
    tasks:
      - {name: a, runtime: 8 s, outputs: [f]}
      - {name: b, runtime: 8 s, inputs: [f], outputs: [g]}
      - {name: c, runtime: 8 s, inputs: [g]}
faults: [{vm: fast, at: 3 s}]
