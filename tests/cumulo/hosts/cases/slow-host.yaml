# The host is four times slower from 2 s on, until the VM leaves it at 6 s.
# expect task.a.finish_s = 13
# expect hosts.unmet_share = 0.230769231 +- 0.0001%
# expect hosts.crashes = 0
platform:
  datacenters:
    - name: dc
      hosts: [{name: h, count: 2}]
      vms: [{name: v, memory: 1 GB}]
workflows: [{name: w, tasks: [{name: a, runtime: 10 s}]}]
faults: [{host: h-0, at: 2 s, slowdown: 4}]
migrations: [{vm: v-0, to: h-1, at: 6 s}]
