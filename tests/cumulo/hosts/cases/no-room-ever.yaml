# The fixed VMs never leave, so the run is stuck once `a` ends. Checks do not keep it going, nor the meters running.
# expect exit = 3
# expect tasks_unfinished = 1
# expect energy_j = 3000
# expect stderr ~ overcommit.cpu
platform:
  datacenters:
    - name: dc
      hosts: [{name: h, count: 2, power: {idle: 100 W, full: 200 W}}]
      vms:
        - {name: fixed, count: 2, memory: 1 GB}
        - {name: extra, memory: 1 GB, autoscale: {policy: queue-length}}
workflows:
  - name: w
    tasks:
      - {name: a, runtime: 10 s, vm: fixed-0}
      - {name: b, runtime: 5 s, vm: extra}
policies: {scheduler: fifo, consolidation: headroom}
