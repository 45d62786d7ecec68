# At $1 a second, `a` fetches for 10 s and runs for 10 s, and ten hours later `b` runs for 10 s.
# expect cost_usd = 30 +- 0.1%
platform:
  datacenters:
    - {name: far}
    - {name: dc, vms: [{name: v, price: $3600/h, bandwidth: 10 MB/s, autoscale: {max: 2}}]}
  wan: {bandwidth: 1 GB/s}
workflows:
  - name: w
    datasets: [{name: x, size: 100 MB, at: far}, {name: y, size: 1 kB, at: far}]
    tasks: [{name: a, runtime: 10 s, inputs: [x]}, {name: b, runtime: 10 s, inputs: [y], release: 10 h}]
