# The store keeps its data but is out of reach from 4 to 24 s, even over a link without a limit.
# expect makespan_s = 31
platform:
  datacenters: [{name: x, bandwidth: 10 MB/s}, {name: y, vms: [{name: vm}]}]
  links: [{between: [x, y]}]
workflows:
  - name: w
    datasets: [{name: raw, size: 100 MB, at: x}]
    tasks: [{name: a, runtime: 1 s, inputs: [raw]}]
faults: [{datacenter: x, at: 4 s, for: 20 s}]
