# Three days of batch workflows, each due in 12 hours, between a site with solar power and one with wind. The series are made up.
name: low-carbon
platform:
  datacenters:
    - name: south
      pue: 1.3
      carbon: {values: [460 g/kWh, 450 g/kWh, 330 g/kWh, 140 g/kWh, 110 g/kWh, 260 g/kWh, 480 g/kWh, 470 g/kWh], step: 3 h}
      hosts:
        - {name: rack, count: 4, cores: 16, speed: 1.25, wake: 30 s, power: {idle: 120 W, full: 400 W, sleep: 0 W}}
      vms:
        - {name: fast, count: 16, cores: 4, speed: 1.25, bandwidth: 1 Gbps, boot: 1 min, autoscale: {}}
    - name: north
      pue: 1.2
      carbon: {values: [190 g/kWh, 230 g/kWh, 340 g/kWh, 420 g/kWh, 380 g/kWh, 150 g/kWh, 280 g/kWh], step: 6 h}
      hosts:
        - {name: shelf, count: 4, cores: 16, wake: 30 s, power: {idle: 110 W, full: 340 W, sleep: 0 W}}
      vms:
        - {name: plain, count: 16, cores: 4, bandwidth: 1 Gbps, boot: 1 min, autoscale: {}}
  wan: {bandwidth: 1 Gbps, latency: 30 ms}
workflows:
  - name: batch
    generate: {shape: ligo, tasks: 50}
    arrivals: {poisson: 8/d}
    duration: 3 d
    deadline: 12 h
policies: {scheduler: low-carbon}
