# The fetch takes 30 s and the VM is there for 10 s at a time. The task holds its slot, so it is finished.
# expect makespan_s = 35
platform:
  datacenters:
    - name: dc
      vms:
        - name: v
          bandwidth: 1 MB/s
          autoscale: {policy: {schedule: {steps: [{at: 0 s, vms: 1}, {at: 10 s, vms: 0}], repeat: 1 min}}}
workflows:
  - {name: w, datasets: [{name: x, size: 30 MB}], tasks: [{name: t, runtime: 5 s, inputs: [x]}]}
