# expect exit = 3
# expect mapreduce.jobs_unfinished = 1
# expect stderr ~ job `j` cannot finish: the master is down
platform: {datacenters: [{name: dc, vms: [{name: head}, {name: node}]}]}
mapreduce:
  vms: node
  replication: 1
  master: {vm: head}
  jobs: [{name: j, input: 256 MB, shuffle: 32 MB}]
faults: [{vm: head, at: 13 s}]
