# The other host is full, so the migration is skipped.
# expect hosts.migrations = 0
# expect stderr ~ the migration of `v-0` to `h-1` at 1 s was skipped, since the VM does not fit
platform:
  datacenters:
    - name: dc
      hosts: [{name: h, count: 2}]
      vms: [{name: v, count: 2, memory: 1 GB}]
loads: [{name: hum, values: [0.5], step: 10 s}]
migrations: [{vm: v-0, to: h-1, at: 1 s}]
