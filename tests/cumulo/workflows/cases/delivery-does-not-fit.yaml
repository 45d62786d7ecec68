# A result that its store cannot hold is unfinished work, not a silent overflow.
# expect exit = 3
# expect stderr ~ `second`
platform:
  datacenters: [{name: dc, storage: 10 GB, vms: [{name: vm}]}]
workflows:
  - name: w
    deliver_to: dc
    datasets: [{name: raw, size: 6 GB}, {name: second, size: 6 GB}]
    tasks: [{name: a, runtime: 1 s, inputs: [raw], outputs: [second]}]
