# A migration and a fetch share the downlink of h-0 at 50 MB/s each, so the fetch ends at 10 s and the migration at 15 s.
# expect task.a.start_s = 10
# expect makespan_s = 30
# expect network_bytes = 1500000000
# expect hosts.migration_bytes = 1000000000
# expect hosts.migration_loss_share = 0.021428571 +- 0.0001%
# expect hosts.on_hours = 0.0125
# Working: the loss is 0.1 x 0.5 x 15 of a demand of 15 + 20. The hosts are on for 30 s and 15 s.
platform:
  datacenters:
    - name: dc
      hosts:
        - {name: h, count: 2, cores: 2, bandwidth: 100 MB/s, power: {idle: 100 W, full: 200 W, sleep: 0 W}}
      vms:
        - {name: reader, host: h-0}
        - {name: mover, host: h-1, memory: 1 GB}
loads:
  - {name: hum, vms: mover, values: [0.5], step: 30 s}
workflows:
  - name: w
    datasets: [{name: raw, size: 500 MB, at: dc}]
    tasks: [{name: a, runtime: 20 s, inputs: [raw], vm: reader-0}]
migrations: [{vm: mover-0, to: h-0, at: 0 s}]
policies: {scheduler: fifo}
