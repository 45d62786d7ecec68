# The destination wakes from 10 to 15 s, the memory moves until 25 s, and the task loses a tenth of those last 10 s.
# expect task.a.finish_s = 31
# expect hosts.migrations = 1
# expect network_bytes = 1000000000
# expect hosts.migration_loss_share = 0.032258065 +- 0.0001%
# expect hosts.strained_share = 0.326086957 +- 0.0001%
# expect hosts.sleeps = 1
# expect energy_j = 7860
# Working: h-0 draws 200 W x 25 s + 10 x 6, and h-1 10 x 10 + 100 x 15 + 200 x 6. Of 46 s on, 15 are spent receiving.
platform:
  datacenters:
    - name: dc
      hosts:
        - {name: h, count: 2, bandwidth: 100 MB/s, wake: 5 s, power: {idle: 100 W, full: 200 W, sleep: 10 W}}
      vms: [{name: v, memory: 1 GB}]
workflows:
  - name: w
    tasks: [{name: a, runtime: 30 s}]
migrations: [{vm: v-0, to: h-1, at: 10 s}]
policies: {scheduler: fifo}
