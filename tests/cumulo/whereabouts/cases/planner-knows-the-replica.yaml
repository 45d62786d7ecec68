# The fast VM is worth taking only because a copy stands beside it.
# expect makespan_s = 5
# expect planned_makespan_s = 5
# expect wan_bytes = 0
platform:
  datacenters: [{name: east, vms: [{name: slow}]}, {name: west, vms: [{name: fast, speed: 2}]}]
  wan: {bandwidth: 1 MB/s}
workflows:
  - name: w
    datasets: [{name: raw, size: 100 MB, at: [east, west]}]
    tasks: [{name: a, runtime: 10 s, inputs: [raw]}]
