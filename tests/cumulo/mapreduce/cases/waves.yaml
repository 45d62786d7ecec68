# Four maps of 4 s on two slots take two waves. The shuffle stays on the VM, and each reducer takes 2 s.
# expect mapreduce.maps = 4
# expect mapreduce.node_local_share = 1
# expect network_bytes = 0
# expect makespan_s = 10
# expect stderr ~ replication is lowered from 3 to 1
platform: {datacenters: [{name: dc, vms: [{name: node, cores: 2}]}]}
mapreduce:
  jobs: [{name: j, input: 256 MB, shuffle: 128 MB, reducers: 2}]
