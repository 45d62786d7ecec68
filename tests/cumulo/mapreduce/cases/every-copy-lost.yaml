# As repair.yaml without repairs: the input is gone, and only the job that reads it fails.
# expect exit = 3
# expect stderr ~ job `reader` failed: block 1 of its input has no live copy
# expect mapreduce.blocks_lost = 2
# expect mapreduce.jobs_failed = 1
# expect mapreduce.jobs_completed = 1
# expect makespan_s = 101
platform: {datacenters: [{name: dc, vms: [{name: node, count: 3, bandwidth: 32 MB/s}]}]}
mapreduce:
  repair_streams: 0
  jobs: [{name: reader, submit: 100 s, input: 128 MB}, {name: other, submit: 100 s, shuffle: 32 MB}]
faults: [{vm: node-2, at: 1 s, for: 1 s}, {vm: node-0, at: 50 s}, {vm: node-1, at: 50 s}]
