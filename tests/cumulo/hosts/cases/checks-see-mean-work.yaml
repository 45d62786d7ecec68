# At 10 s both VMs are computing, but one has for only 2 s, so their demand counts as 1.2 of 2 and they merge.
# With 2 of 2 the host would be hot.
# expect hosts.migrations = 1
# expect hosts.sleeps = 1
platform:
  datacenters:
    - name: dc
      hosts: [{name: h, count: 2, cores: 2, power: {idle: 100 W, full: 200 W, sleep: 0 W}}]
      vms: [{name: v, count: 2, memory: 1 GB}]
workflows:
  - name: w
    tasks:
      - {name: a, runtime: 15 s, vm: v-0}
      - {name: b, runtime: 5 s, release: 8 s, vm: v-1}
policies:
  allocation: spread
  consolidation: {classic: {first: 10 s, every: 1 h}}
