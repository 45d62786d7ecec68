# `wide` cannot start beside `first`, and holds up neither `small` nor the memory that `heavy` waits for.
# expect task.small.start_s = 0
# expect task.heavy.start_s = 3
# expect task.wide.start_s = 10
platform:
  datacenters: [{name: dc, vms: [{name: vm, cores: 3, memory: 4 GB}]}]
workflows:
  - name: w
    tasks:
      - {name: first, runtime: 10 s}
      - {name: wide, runtime: 1 s, cores: 3}
      - {name: small, runtime: 3 s, memory: 3 GB}
      - {name: heavy, runtime: 2 s, memory: 2 GB}
policies: {scheduler: fifo}
