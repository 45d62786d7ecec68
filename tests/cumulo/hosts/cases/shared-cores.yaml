# Four busy VM cores share two real ones: each gets 1/2 until 10 s, then three get 2/3 until 17.5 s, then two get 1.
# expect task.b.finish_s = 10
# expect task.a.finish_s = 17.5
# expect task.c.finish_s = 22.5
# expect hosts.overload_share = 0.777777778 +- 0.0001%
# expect hosts.unmet_share = 0.379310345 +- 0.0001%
# Working: overloaded for 17.5 of 22.5 s. Demand is 4 x 10 + 3 x 7.5 + 2 x 5 = 72.5, of which 45 is served.
platform:
  datacenters:
    - name: dc
      hosts: [{name: h, cores: 2}]
      overcommit: {cpu: 2}
      vms:
        - {name: one, count: 2}
        - {name: two, cores: 2}
workflows:
  - name: w
    tasks:
      - {name: a, runtime: 10 s, vm: one-0}
      - {name: b, runtime: 5 s, vm: one-1}
      - {name: c, runtime: 15 s, cores: 2, vm: two-0}
policies: {scheduler: fifo}
