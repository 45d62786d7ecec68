# Best fit picks the small host, which draws 103 W, 113 W and 93.7 W for 100 s each while the large one sleeps at 10 W.
# expect energy_j = 33970
# expect hosts.on_hours = 0.083333333 +- 0.0001%
# expect hosts.sleeps = 0
# expect makespan_s = 300
# Working: the VM is half of the small host, so the host is 25%, 45% and 0% busy. An idle VM keeps its host on.
platform:
  datacenters:
    - name: dc
      hosts:
        - {name: large, cores: 8, speed: 2, power: {idle: 300 W, full: 500 W, sleep: 10 W}}
        - name: small
          cores: 2
          speed: 2
          power:
            table: [93.7 W, 97 W, 101 W, 105 W, 110 W, 116 W, 121 W, 125 W, 129 W, 133 W, 135 W]
            sleep: 5 W
      vms: [{name: v, cores: 2}]
loads:
  - {name: day, values: [0.5, 0.9, 0], step: 100 s}
policies: {allocation: best-fit}
