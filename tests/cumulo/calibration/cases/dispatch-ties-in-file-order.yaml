# At 3 s the release of late goes off before a ends, but child is listed first.
# expect task.child.start_s = 4
# expect task.late.start_s = 5
platform: {datacenters: [{name: dc, vms: [{name: vm, cores: 4}]}]}
workflows:
  - name: w
    dispatch: 1/s
    tasks:
      - {name: a, runtime: 2 s}
      - {name: child, runtime: 1 s, after: [a]}
      - {name: late, runtime: 1 s, release: 3 s}
policies: {scheduler: fifo}
