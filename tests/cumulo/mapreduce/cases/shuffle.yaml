# After 4 s of maps, 32 MB cross the network each way in 1 s, and each reducer takes 2 s.
# expect mapreduce.shuffle_bytes = 128e6
# expect mapreduce.remote_shuffle_bytes = 64e6
# expect network_bytes = 64e6
# expect makespan_s = 7
platform: {datacenters: [{name: dc, vms: [{name: node, count: 2, bandwidth: 32 MB/s}]}]}
mapreduce:
  replication: 2
  jobs: [{name: j, input: 128 MB, shuffle: 128 MB, reducers: 2}]
