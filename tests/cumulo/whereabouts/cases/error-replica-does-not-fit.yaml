# Each copy takes room.
# expect exit = 2
# expect stderr ~ the store of `west` holds 1 GB
platform: {datacenters: [{name: east, vms: [{name: v}]}, {name: west, storage: 1 GB}], wan: {}}
workflows:
  - name: w
    datasets: [{name: raw, size: 2 GB, at: [east, west]}]
    tasks: [{name: a, runtime: 1 s, inputs: [raw]}]
