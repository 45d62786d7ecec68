# `x` crosses to b-0 and goes on to b-1. When b-0 is gone, b-2 gets it from b-1 and not from afar.
# expect wan_bytes = 100e6
# expect makespan_s = 21
platform:
  datacenters: [{name: far}, {name: near, vms: [{name: b, count: 3}]}]
  wan: {bandwidth: 10 MB/s}
workflows:
  - name: w
    datasets: [{name: x, size: 100 MB, at: far}]
    tasks:
      - {name: first, runtime: 1 s, inputs: [x], vm: b-0}
      - {name: second, runtime: 1 s, inputs: [x], vm: b-1}
      - {name: third, runtime: 1 s, inputs: [x], vm: b-2, release: 20 s}
faults: [{vm: b-0, at: 15 s}]
policies: {scheduler: fifo, cache: datacenter}
