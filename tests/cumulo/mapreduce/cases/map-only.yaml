# At speed 2 the full block takes (1 + 4) / 2 s and the short one (1 + 1) / 2 s. The disk reads 80 MB
# and writes 40 MB in 3 s. A job without input has one map, which is all overhead.
# expect mapreduce.maps = 3
# expect mapreduce.reduces = 0
# expect makespan_s = 7
platform: {datacenters: [{name: dc, vms: [{name: node, speed: 2, disk_bandwidth: 40 MB/s}]}]}
mapreduce:
  replication: 1
  overhead: 1 s
  jobs: [{name: j, input: 80 MB, output: 40 MB}, {name: empty}]
