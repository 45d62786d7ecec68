# Many small jobs and a few large ones keep three racks busy. Fetching a block takes half as long as mapping it.
name: mapreduce
platform:
  datacenters:
    - name: dc
      vms:
        - {name: rack-a, count: 10, cores: 4, bandwidth: 32 MB/s}
        - {name: rack-b, count: 10, cores: 4, bandwidth: 32 MB/s}
        - {name: rack-c, count: 10, cores: 4, bandwidth: 32 MB/s}
mapreduce:
  block: 64 MB
  replication: 3
  map_rate: 16 MB/s
  reduce_rate: 32 MB/s
  overhead: 1 s
  noise: 0.2
  jobs:
    - {name: query, count: 200, every: {exponential: 2 s}, input: {uniform: [10 MB, 400 MB]}, output: 1 MB}
    - name: report
      count: 25
      every: {exponential: 16 s}
      input: {uniform: [1 GB, 6 GB]}
      shuffle: 400 MB
      output: 50 MB
      reducers: 4
    - {name: scan, count: 5, every: 80 s, input: 70 GB, shuffle: 2 GB, output: 200 MB, reducers: 16}
