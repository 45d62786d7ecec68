# h-0 dies for good at 2 s. Its VM has h-1 once the elastic VM leaves that at 10 s, and boots for 1 s.
# expect task.a.start_s = 11
# expect makespan_s = 16
platform:
  datacenters:
    - name: dc
      hosts: [{name: h, count: 2}]
      vms: [{name: fixed, boot: 1 s}, {name: rented, autoscale: {}}]
workflows:
  - name: w
    tasks:
      - {name: a, runtime: 5 s, vm: fixed}
      - {name: b, runtime: 10 s, vm: rented}
faults: [{host: h-0, at: 2 s}]
recovery: {evacuate: true}
