# `a` takes the fastest VM, in west. Its output is fixed, so `b` follows it there although east is idle.
# expect task.a.finish_s = 5
# expect task.c.finish_s = 15
# expect wan_bytes = 0
platform:
  datacenters:
    - {name: east, vms: [{name: slow}]}
    - {name: west, vms: [{name: fast, speed: 2}]}
  wan: {bandwidth: 1 GB/s}
workflows:
  - name: w
    datasets: [{name: f, size: 1 MB, fixed: true}]
    tasks:
      - {name: a, runtime: 10 s, outputs: [f]}
      - {name: b, runtime: 10 s, inputs: [f]}
      - {name: c, runtime: 10 s, inputs: [f]}
policies: {scheduler: fifo}
