# One of the two sites must fetch `ref` for each of its three tasks, or once for a copy.
# expect wan_bytes = 100000000
platform:
  datacenters: [{name: east, vms: [{name: e}]}, {name: west, vms: [{name: w}]}]
  wan: {bandwidth: 100 MB/s}
workflows:
  - name: w
    datasets: [{name: ref, size: 100 MB}]
    tasks:
      - {name: e0, runtime: 1 s, vm: e, inputs: [ref]}
      - {name: e1, runtime: 1 s, vm: e, inputs: [ref]}
      - {name: e2, runtime: 1 s, vm: e, inputs: [ref]}
      - {name: w0, runtime: 1 s, vm: w, inputs: [ref]}
      - {name: w1, runtime: 1 s, vm: w, inputs: [ref]}
      - {name: w2, runtime: 1 s, vm: w, inputs: [ref]}
policies: {scheduler: data-local, cache: none, placement: {anneal: {replicas: 2}}}
