# The reducer holds the only slot that is left. At 7.5 s it hands that to the lost map, and follows it.
# expect mapreduce.maps_repeated = 1
# expect mapreduce.reduces_repeated = 1
# expect makespan_s = 13.5
platform: {datacenters: [{name: dc, vms: [{name: node, count: 2, bandwidth: 32 MB/s}]}]}
mapreduce:
  replication: 2
  heartbeat_timeout: 3 s
  jobs: [{name: j, input: 128 MB, shuffle: 64 MB}]
faults: [{vm: node-1, at: 4.5 s}]
