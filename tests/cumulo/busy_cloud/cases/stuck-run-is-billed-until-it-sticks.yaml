# After a ends at 10 s nothing can run, which shows only at the timetable's last step, five hours on.
# expect exit = 3
# expect compute_usd = 0.1
platform:
  datacenters:
    - name: dc
      vms:
        - {name: always, price: $36/h}
        - {name: pool, autoscale: {policy: {schedule: {steps: [{at: 0 s, vms: 0}, {at: 5 h, vms: 0}]}}}}
workflows:
  - {name: w, tasks: [{name: a, runtime: 10 s}, {name: b, runtime: 10 s, vm: pool}]}
