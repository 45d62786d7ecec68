# Shares of 1, 1/2 and 1/3 give the first reducer 6/11 of the shuffle: 192 MB, or 6 s after the 4 s map.
# expect makespan_s = 10
platform: {datacenters: [{name: dc, vms: [{name: node, cores: 3}]}]}
mapreduce:
  replication: 1
  jobs: [{name: j, input: 64 MB, shuffle: 352 MB, reducers: 3, partitioner: zipf}]
