# expect makespan_s = 10
platform:
  datacenters:
    - name: dc
      vms:
        - {name: closed, autoscale: {policy: {schedule: {steps: [{at: 0 s, vms: 0}, {at: 1000 h, vms: 1}]}}}}
        - {name: open}
workflows: [{name: w, tasks: [{name: t, runtime: 10 s}]}]
policies: {scheduler: cpop}
