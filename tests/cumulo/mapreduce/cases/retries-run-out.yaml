# The master fails more often than the map takes, for ever.
# expect exit = 3
# expect stderr ~ job `j` failed: its map 0 has used up its 1000 retries
platform: {datacenters: [{name: dc, vms: [{name: head}, {name: node}]}]}
mapreduce:
  vms: node
  replication: 1
  master: {vm: head}
  jobs: [{name: j, input: 64 MB}]
faults: [{vm: head, mtbf: {constant: 3 s}, repair: 1 s}]
