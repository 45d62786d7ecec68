# node-2 gets both blocks back before the other copies go. It then runs two 4 s maps and a 1 s reducer.
# expect mapreduce.repair_bytes = 128e6
# expect mapreduce.blocks_lost = 0
# expect makespan_s = 109
platform: {datacenters: [{name: dc, vms: [{name: node, count: 3, bandwidth: 32 MB/s}]}]}
mapreduce:
  repair_streams: 2
  jobs: [{name: reader, submit: 100 s, input: 128 MB}, {name: other, submit: 100 s, shuffle: 32 MB}]
faults: [{vm: node-2, at: 1 s, for: 1 s}, {vm: node-0, at: 50 s}, {vm: node-1, at: 50 s}]
