# An index in two datacenters, most of whose queries aim at the records of one worker, while its VMs crash now and then.
name: index-replicas

platform:
  datacenters:
    - {name: east, vms: [{name: east, count: 6, cores: 2, bandwidth: 1 Gbps, disk_bandwidth: 100 MB/s}]}
    - {name: west, vms: [{name: west, count: 6, cores: 2, bandwidth: 1 Gbps, disk_bandwidth: 100 MB/s}]}
  wan: {bandwidth: 1 Gbps, latency: 1 ms}

index:
  replicas: 2
  records:
    generate: {count: 12000, distribution: clustered, clusters: 12, spread: 0.005}
  queries:
    generate: {count: 4000, selectivity: 0.02, inserts: 0.1, skew: 4}
  arrivals: {poisson: 100/s}
  cutting: none
  costs: {entry: 100 us}

faults:
  - {datacenter: west, at: 20 s, for: 2 s}
  - {vm: east, mtbf: 2 min, repair: 2 s}
