# Both VMs are idle and paid for when `c` is ready, and it takes the second, which has its input.
# expect task.c.finish_s = 300
# expect network_bytes = 0
# expect leases = 2
platform:
  datacenters:
    - name: region
      vms: [{name: vm, count: 4, bandwidth: 10 MB/s, price: $1/h, billing: {increment: 1 h}, autoscale: {}}]
workflows:
  - {name: one, deadline: 100 s, tasks: [{name: a, runtime: 100 s}]}
  - name: other
    start: 1 ns
    deadline: 305 s
    datasets: [{name: x, size: 10 MB}]
    tasks: [{name: b, runtime: 200 s, outputs: [x]}, {name: c, runtime: 100 s, inputs: [x]}]
policies: {scheduler: epsm}
