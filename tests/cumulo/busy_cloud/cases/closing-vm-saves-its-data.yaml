# The timetable ends the VM at 100 s. It first sends x to the store (10 s), and is not billed through the night.
# expect task.b.finish_s = 1015
# expect vm_hours = 0.034722222222
# expect wasted_s = 0
platform:
  datacenters:
    - name: dc
      vms:
        - name: v
          bandwidth: 10 MB/s
          autoscale: {policy: {schedule: {steps: [{at: 0 s, vms: 1}, {at: 100 s, vms: 0}, {at: 1000 s, vms: 1}]}}}
workflows:
  - name: w
    datasets: [{name: x, size: 100 MB}]
    tasks:
      - {name: a, runtime: 100 s, outputs: [x]}
      - {name: b, runtime: 5 s, inputs: [x]}
policies: {scheduler: fifo}
