# The reducer has had the dead worker's output since 5 s, so its map is not needed again.
# expect mapreduce.attempts_repeated = 0
# expect makespan_s = 7
platform: {datacenters: [{name: dc, vms: [{name: node, count: 3, bandwidth: 32 MB/s}]}]}
mapreduce:
  heartbeat_timeout: 0.5 s
  jobs: [{name: j, input: 128 MB, shuffle: 64 MB}]
faults: [{vm: node-1, at: 5.5 s}]
