# `short` takes the second VM, which goes at 10 s: `next` would need 1,000 s to get x there, so it waits for `long`.
# expect makespan_s = 102
# expect vm_hours = 0.031111111111
platform:
  datacenters: [{name: dc, vms: [{name: v, bandwidth: 1 MB/s, autoscale: {max: 2}}]}]
workflows:
  - name: job
    datasets: [{name: x, size: 1 GB}]
    tasks:
      - {name: first, runtime: 1 s, outputs: [x]}
      - {name: long, runtime: 100 s, inputs: [x]}
      - {name: next, runtime: 1 s, inputs: [x]}
      - {name: short, runtime: 10 s}
