# An hour of jobs on VMs that each crash about every two hours, and come back empty.
name: mapreduce-failures
platform:
  datacenters:
    - name: dc
      vms:
        - {name: rack-a, count: 10, cores: 2, bandwidth: 1 Gbps}
        - {name: rack-b, count: 10, cores: 2, bandwidth: 1 Gbps}
mapreduce:
  replication: 3
  heartbeat_timeout: 30 s
  jobs:
    - {name: sort, count: 40, every: 90 s, input: 5 GB, shuffle: 5 GB, output: 5 GB, reducers: 10}
faults:
  - {vm: rack-a, mtbf: 2 h, repair: 5 min}
  - {vm: rack-b, mtbf: 2 h, repair: 5 min}
