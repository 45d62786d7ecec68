# After a 4 s map, each of two blocks takes 2 s down a pipeline of two hops.
# expect mapreduce.output_bytes = 128e6
# expect network_bytes = 256e6
# expect makespan_s = 8
platform: {datacenters: [{name: dc, vms: [{name: node, count: 3, bandwidth: 32 MB/s}]}]}
mapreduce:
  jobs: [{name: j, input: 64 MB, output: 128 MB}]
