# No datacenter may hold both inputs of `join`, one of which has inherited its list.
# expect exit = 2
# expect stderr ~ the task `join` can run nowhere: the residency of `clean` and that of `us`
platform:
  datacenters:
    - {name: ohio, vms: [{name: o, speed: 10}]}
    - {name: paris, vms: [{name: p}]}
    - {name: dublin, vms: [{name: d, speed: 2}]}
  wan: {}
workflows:
  - name: w
    datasets:
      - {name: eu, size: 1 MB, residency: [paris, dublin]}
      - {name: clean, size: 1 MB}
      - {name: us, size: 1 MB, residency: ohio}
    tasks:
      - {name: wash, runtime: 1 s, inputs: [eu], outputs: [clean]}
      - {name: join, runtime: 1 s, inputs: [clean, us]}
