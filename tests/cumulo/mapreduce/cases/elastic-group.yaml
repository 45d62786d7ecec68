# The blocks need two VMs of a group that starts empty. They boot for 10 s, and stay through the idle gap.
# expect mapreduce.node_local_share = 1
# expect leases = 2
# expect makespan_s = 104
platform: {datacenters: [{name: dc, vms: [{name: node, count: 2, boot: 10 s, autoscale: {policy: on-demand}}]}]}
mapreduce:
  replication: 2
  jobs: [{name: j, input: 128 MB, count: 2, every: 100 s}]
