# A day of 260 lightly loaded VMs on 120 hosts of two kinds, which sleep when they are empty. All figures are made up.
name: hosts
platform:
  datacenters:
    - name: dc
      hosts:
        - name: old
          count: 60
          cores: 2
          speed: 2
          memory: 16 GiB
          bandwidth: 1 Gbps
          wake: 30 s
          power: {idle: 90 W, full: 125 W, sleep: 2 W}
        - name: new
          count: 60
          cores: 2
          speed: 2.7
          memory: 16 GiB
          bandwidth: 1 Gbps
          wake: 30 s
          power: {idle: 90 W, full: 135 W, sleep: 2 W}
      overcommit: {cpu: unlimited, memory: unlimited}
      pue: 1.3
      carbon: {values: [420 g/kWh, 380 g/kWh, 240 g/kWh, 160 g/kWh, 300 g/kWh, 450 g/kWh], step: 4 h}
      electricity_price: {values: [$0.10/kWh, $0.22/kWh, $0.16/kWh], step: 8 h}
      vms:
        - {name: large, count: 100, speed: 2, memory: 4 GiB}
        - {name: small, count: 160, speed: 1, memory: 2 GiB}
loads:
  - {name: day, generate: {duration: 24 h, mean: 0.12}}
policies:
  allocation: spread
  consolidation: headroom
