# Without a checkpoint, all 17 s of the job follow the repair at 15 s.
# expect mapreduce.maps_repeated = 4
# expect makespan_s = 32
platform: {datacenters: [{name: dc, vms: [{name: head}, {name: node}]}]}
mapreduce:
  vms: node
  replication: 1
  master: {vm: head}
  jobs: [{name: j, input: 256 MB, shuffle: 32 MB}]
faults: [{vm: head, at: 13 s, for: 2 s}]
