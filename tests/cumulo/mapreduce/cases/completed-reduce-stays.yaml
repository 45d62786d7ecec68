# node-1's reducer ends at 6 s and node-0's at 8 s. node-1 dies between the two, and nothing runs again.
# expect mapreduce.attempts_repeated = 0
# expect mapreduce.output_bytes = 3e6
# expect makespan_s = 8
platform: {datacenters: [{name: dc, vms: [{name: node, count: 2}]}]}
mapreduce:
  replication: 2
  heartbeat_timeout: 1 s
  jobs: [{name: j, input: 128 MB, shuffle: 192 MB, output: 3 MB, reducers: 2, partitioner: zipf}]
faults: [{vm: node-1, at: 6.5 s}]
