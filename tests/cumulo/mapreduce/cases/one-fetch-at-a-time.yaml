# The reducer is on the fast VM. It takes 32 MB from one slow VM and then from the other, in 2 s each,
# and works for 1 s.
# expect makespan_s = 9
platform: {datacenters: [{name: dc, vms: [{name: fast}, {name: slow, count: 2, bandwidth: 16 MB/s}]}]}
mapreduce:
  parallel_fetches: 1
  jobs: [{name: j, input: 192 MB, shuffle: 96 MB, reduce_rate: 96 MB/s}]
