# Both blocks are on `data`, which dies while `spare` fetches one. The job fails when the master notices.
# expect exit = 3
# expect mapreduce.jobs_failed = 1
# expect mapreduce.blocks_lost = 2
# expect mapreduce.wasted_s = 4
platform:
  datacenters: [{name: dc, vms: [{name: data, bandwidth: 64 MB/s}, {name: spare, autoscale: {policy: on-demand}}]}]
mapreduce:
  replication: 1
  heartbeat_timeout: 3 s
  jobs: [{name: j, input: 128 MB}]
faults: [{vm: data, at: 0.5 s}]
