# node-1 dies halfway through sending its map's output, and is missed at 7.5 s. node-2 runs the map again
# until 11.5 s; the reducer fetches for 1 s and works for 2 s.
# expect mapreduce.maps = 2
# expect mapreduce.maps_repeated = 1
# expect mapreduce.reduces_repeated = 0
# expect mapreduce.shuffle_bytes = 64e6
# expect network_bytes = 48e6
# expect makespan_s = 14.5
platform: {datacenters: [{name: dc, vms: [{name: node, count: 3, bandwidth: 32 MB/s}]}]}
mapreduce:
  heartbeat_timeout: 3 s
  jobs: [{name: j, input: 128 MB, shuffle: 64 MB}]
faults: [{vm: node-1, at: 4.5 s}]
