# Placement sends x to the store, so the slow VM alone takes 100 + 50 + 100 s, and is late. With a on the fast VM it
# takes 10 + 5 + 50 + 100 s, and that VM is paid for 15 s.
# expect makespan_s = 165
# expect planned_makespan_s = 165
# expect compute_usd = 0.15
platform:
  datacenters:
    - name: dc
      vms:
        - {name: slow, bandwidth: 1 MB/s}
        - {name: fast, speed: 10, bandwidth: 10 MB/s, price: $36/h, autoscale: {max: 1}}
workflows:
  - name: w
    datasets: [{name: x, size: 50 MB}]
    tasks: [{name: a, runtime: 100 s, outputs: [x]}, {name: b, runtime: 100 s, inputs: [x], vm: slow}]
policies: {placement: consistent-hash, scheduler: {deadline: {deadline: 205 s}}}
