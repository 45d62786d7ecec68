# The outage at 4 s fails the migration, and no host draws power for its 6 s. The spare host then sleeps.
# expect hosts.migrations_failed = 1
# expect hosts.migration_bytes = 400000000
# expect hosts.crashes = 0
# expect energy_j = 3300
# Working: h-0 draws 200 W x 14 s, and h-1 100 x 4 + 10 x 10.
platform:
  datacenters:
    - name: dc
      hosts: [{name: h, count: 2, bandwidth: 100 MB/s, power: {idle: 100 W, full: 200 W, sleep: 10 W}}]
      vms: [{name: v, memory: 1 GB}]
loads: [{name: full, values: [1], step: 20 s}]
migrations: [{vm: v-0, to: h-1, at: 0 s}]
faults: [{datacenter: dc, at: 4 s, for: 6 s}]
