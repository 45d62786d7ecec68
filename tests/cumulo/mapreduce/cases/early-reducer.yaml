# The reducer fetches 128 MB from 4 s to 8 s, while the fourth map runs. That leaves 2 s of fetching and 8 s
# of work. Starting at 8 s, it would fetch for 4 s and end at 20 s.
# expect makespan_s = 18
platform: {datacenters: [{name: dc, vms: [{name: node, count: 3, bandwidth: 32 MB/s}]}]}
mapreduce:
  reduce_after: 0.5
  jobs: [{name: j, input: 256 MB, shuffle: 256 MB, reducers: 1}]
