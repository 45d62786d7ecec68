# The fast VM opens at 100 s and ends the task at 110 s, long before the slow one would.
# expect makespan_s = 110
# expect planned_makespan_s = 110
platform:
  datacenters:
    - name: dc
      vms:
        - {name: slow}
        - {name: fast, speed: 100, autoscale: {policy: {schedule: {steps: [{at: 100 s, vms: 1}]}}}}
workflows: [{name: w, tasks: [{name: t, runtime: 1000 s}]}]
