# As shuffle.yaml, with a quarter of the bytes: 4 s of maps, 0.25 s of transfers and 0.5 s of reducers.
# expect mapreduce.shuffle_bytes = 32e6
# expect network_bytes = 16e6
# expect makespan_s = 4.75
platform: {datacenters: [{name: dc, vms: [{name: node, count: 2, bandwidth: 32 MB/s}]}]}
mapreduce:
  replication: 2
  jobs: [{name: j, input: 128 MB, shuffle: 128 MB, reducers: 2, combiner: 0.25}]
