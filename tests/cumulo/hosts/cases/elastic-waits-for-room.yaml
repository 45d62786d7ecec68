# The host holds one VM. The second group's waits, unbilled, until the first is released at 10 s, and then boots.
# expect task.b.start_s = 12
# expect makespan_s = 17
# expect compute_usd = 17
# expect stderr ~ `second-0` had to wait for room
platform:
  datacenters:
    - name: dc
      hosts: [{name: h}]
      vms:
        - {name: first, price: $1/s, autoscale: {}}
        - {name: second, price: $1/s, boot: 2 s, autoscale: {}}
workflows:
  - name: w
    tasks:
      - {name: a, runtime: 10 s, vm: first}
      - {name: b, runtime: 5 s, vm: second}
policies: {scheduler: fifo}
