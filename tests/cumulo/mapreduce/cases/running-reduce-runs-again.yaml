# node-1 dies at 5 s with a map that both reducers have fetched, and with one of the reducers. It is back
# at 7 s, before its timeout, and so the map runs again from 7 s and the reducer from 11 s to 13 s.
# expect mapreduce.maps_repeated = 1
# expect mapreduce.reduces_repeated = 1
# expect mapreduce.wasted_s = 5
# expect makespan_s = 13
platform: {datacenters: [{name: dc, vms: [{name: node, count: 2}]}]}
mapreduce:
  replication: 2
  jobs: [{name: j, input: 128 MB, shuffle: 128 MB, reducers: 2}]
faults: [{vm: node-1, at: 5 s, for: 2 s}]
