# The checkpoint of 10 s has two of the four maps. From 15 s the others take 8 s, and the reducer 1 s.
# expect mapreduce.master_failures = 1
# expect mapreduce.maps_repeated = 2
# expect makespan_s = 24
platform: {datacenters: [{name: dc, vms: [{name: head}, {name: node}]}]}
mapreduce:
  vms: node
  replication: 1
  master: {vm: head, checkpoint: 5 s}
  jobs: [{name: j, input: 256 MB, shuffle: 32 MB}]
faults: [{vm: head, at: 13 s, for: 2 s}]
