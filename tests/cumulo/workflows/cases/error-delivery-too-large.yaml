# A result that is larger than its store is refused before the run.
# expect exit = 2
# expect stderr ~ `mosaic`
platform: {datacenters: [{name: dc, storage: 1 MB, vms: [{name: vm}]}]}
workflows:
  - {name: w, deliver_to: dc, datasets: [{name: mosaic, size: 1 GB}], tasks: [{name: a, runtime: 1 s, outputs: [mosaic]}]}
