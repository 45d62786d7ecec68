# `b` has fetched f by 2 s. When f's home dies, nothing is still needed from it, so `a` does not run again.
# expect makespan_s = 11
# expect task_retries = 0
platform:
  datacenters: [{name: dc, vms: [{name: maker, bandwidth: 1 MB/s}, {name: user}]}]
workflows:
  - name: w
    datasets: [{name: f, size: 1 MB}]
    tasks:
      - {name: a, runtime: 1 s, outputs: [f], vm: maker}
      - {name: b, runtime: 1 s, inputs: [f], vm: user, release: 10 s}
faults: [{vm: maker, at: 5 s}]
