# Repairs flow at 1 MB/s from 2 s, and stop with the job at 7 s.
# expect network_bytes = 5e6
# expect mapreduce.repair_bytes = 0
# expect makespan_s = 7
platform: {datacenters: [{name: dc, vms: [{name: node, count: 3, bandwidth: 1 MB/s}]}]}
mapreduce:
  jobs: [{name: j, submit: 3 s, input: 128 MB}]
faults: [{vm: node-2, at: 1 s, for: 1 s}]
