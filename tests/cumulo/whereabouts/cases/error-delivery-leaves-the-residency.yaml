# The result is derived from data that must stay in Paris.
# expect exit = 2
# expect stderr ~ `deliver_to` puts `out` in `ohio`
platform:
  datacenters:
    - {name: ohio, vms: [{name: o, speed: 10}]}
    - {name: paris, vms: [{name: p}]}
    - {name: dublin, vms: [{name: d, speed: 2}]}
  wan: {}
workflows:
  - name: w
    deliver_to: ohio
    datasets: [{name: raw, size: 1 MB, residency: paris}, {name: out, size: 1 MB}]
    tasks: [{name: a, runtime: 1 s, inputs: [raw], outputs: [out]}]
