# At 100 s the demand is 2.4 on two cores, so the VM with the least memory leaves, and the host is overloaded until 110 s.
# expect hosts.migrations = 1
# expect hosts.migration_bytes = 1000000000
# expect hosts.overload_share = 0.033333333 +- 0.0001%
# expect hosts.migration_loss_share = 0.001851852 +- 0.0001%
# expect hosts.unmet_share = 0.012962963 +- 0.0001%
# expect energy_j = 47800
# Working: each VM is granted 2/3 for 10 s. Of a demand of 360, 2/3 is lost to the move and 4 to the overload.
# h-0 draws 160 W x 100 s + 200 x 10 + 175 x 90, and h-1 100 x 10 + 145 x 90. They are on for 300 s together.
platform:
  datacenters:
    - name: dc
      hosts:
        - {name: h, count: 2, cores: 2, bandwidth: 100 MB/s, power: {idle: 100 W, full: 200 W, sleep: 0 W}}
      overcommit: {cpu: 2}
      vms:
        - {name: a, memory: 3 GB}
        - {name: b, memory: 1 GB}
        - {name: c, memory: 2 GB}
loads:
  - {name: a, vms: a, values: [0.4, 0.8], step: 100 s}
  - {name: b, vms: b, values: [0.4, 0.9], step: 100 s}
  - {name: c, vms: c, values: [0.4, 0.7], step: 100 s}
policies:
  consolidation: {classic: {every: 100 s, detector: thr, selector: mmt}}
