# The VM of `short` is released at 11 s, when its only reader has the data, though that reader starts at 100 s.
# expect makespan_s = 101
# expect cost_usd = 1.12
# expect vm_hours = 0.031111111111
platform:
  datacenters:
    - name: region
      vms:
        - {name: one, price: $36/h, bandwidth: 1 MB/s, autoscale: {policy: on-demand}}
        - {name: two, price: $36/h, bandwidth: 1 MB/s, autoscale: {policy: on-demand}}
workflows:
  - name: job
    datasets: [{name: x, size: 1 MB}]
    tasks:
      - {name: short, runtime: 10 s, vm: one, outputs: [x]}
      - {name: long, runtime: 100 s, vm: two}
      - {name: join, runtime: 1 s, vm: two, inputs: [x], after: [long]}
