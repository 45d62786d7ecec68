# The slow map is a straggler at 1.5 times its peer's 4 s. Its backup ends at 10 s, and it is stopped.
# expect mapreduce.backups = 1
# expect mapreduce.backups_won = 1
# expect mapreduce.wasted_s = 10
# expect makespan_s = 10
platform: {datacenters: [{name: dc, vms: [{name: node, count: 2}]}]}
mapreduce:
  replication: 2
  speculation: true
  jobs: [{name: j, input: 128 MB}]
faults: [{vm: node-1, at: 0 s, slowdown: 10}]
