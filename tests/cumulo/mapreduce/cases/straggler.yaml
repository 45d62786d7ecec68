# One of two 4 s maps is ten times slower.
# expect makespan_s = 40
platform: {datacenters: [{name: dc, vms: [{name: node, count: 2}]}]}
mapreduce:
  replication: 2
  speculation: false
  jobs: [{name: j, input: 128 MB}]
faults: [{vm: node-1, at: 0 s, slowdown: 10}]
