# The upload stalls for good at 1.5 s. The autoscaler's checks cannot help, so the run and its bill end there.
# expect exit = 3
# expect tasks_unfinished = 1
# expect cost_usd = 0.0015
platform:
  datacenters:
    - {name: x, vms: [{name: v, price: $3.6/h, autoscale: {min: 1, policy: {queue-length: {every: 3 s}}}}]}
    - {name: y}
  links: [{between: [x, y], bandwidth: 1 MB/s}]
workflows:
  - name: w
    datasets: [{name: f, size: 100 MB, at: y}]
    tasks: [{name: a, runtime: 1 s, outputs: [f]}, {name: b, runtime: 1 s, inputs: [f]}]
faults: [{link: [x, y], at: 1.5 s}]
