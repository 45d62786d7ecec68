# b joins a and c at once and leaves in the spike, and then stays away although the demand is as low as at first.
# expect hosts.migrations = 2
# expect hosts.migration_bytes = 2000000000
# expect hosts.overload_share = 0.019607843 +- 0.0001%
# expect hosts.migration_loss_share = 0.002
# expect energy_j = 75900
# Working: the margin of all three on one host is 0.6 / sqrt(0.03) = 3.46 at 0 s, and (2 - 5/3) / sqrt(0.11) = 1.005 at 200 s.
# h-0 draws 150 W x 10 s + 170 x 90 + 200 x 10 + 180 x 90 + 150 x 100, and h-1 120 x 10 + 100 x 10 + 130 x 90 + 120 x 100.
# They are on for 510 s, 10 of them overloaded. The moves lose 0.4 + 0.6 of a demand of 500.
platform:
  datacenters:
    - name: dc
      hosts:
        - {name: h, count: 2, cores: 2, bandwidth: 100 MB/s, power: {idle: 100 W, full: 200 W, sleep: 0 W}}
      overcommit: {cpu: 2}
      vms:
        - {name: a, memory: 2 GB}
        - {name: b, memory: 1 GB}
        - {name: c, memory: 4 GB}
loads:
  - {name: a, vms: a, values: [0.5, 0.9, 0.5], step: 100 s}
  - {name: b, vms: b, values: [0.4, 0.6, 0.4], step: 100 s}
  - {name: c, vms: c, values: [0.5, 0.7, 0.5], step: 100 s}
policies:
  allocation: spread
  consolidation: {headroom: {every: 100 s}}
