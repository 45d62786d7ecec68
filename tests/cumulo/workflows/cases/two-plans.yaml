# A plan holds no slot: `late` waits for its release, so the other workflow's task takes the slot first.
# expect task.other.start_s = 1
# expect task.late.start_s = 7
platform:
  datacenters: [{name: dc, vms: [{name: vm}]}]
workflows:
  - {name: first, tasks: [{name: late, runtime: 2 s, release: 5 s}]}
  - {name: second, start: 1 s, tasks: [{name: other, runtime: 6 s}]}
