# What derives from fixed data may leave, and the output says that it did.
# expect derived_datasets_left = 1
# expect stderr ~ `summary`
platform:
  datacenters: [{name: clinic, vms: [{name: own}]}, {name: cloud, vms: [{name: rented}]}]
  wan: {bandwidth: 1 GB/s}
workflows:
  - name: w
    datasets:
      - {name: patients, size: 1 MB, at: clinic, fixed: true}
      - {name: summary, size: 1 MB}
    tasks:
      - {name: a, runtime: 1 s, inputs: [patients], outputs: [summary]}
      - {name: b, runtime: 1 s, inputs: [summary], vm: rented}
