# v-0 is leased from 0 s and holds f until `b` starts at 50 s. The bill is 55 s rounded up to a minute.
# expect makespan_s = 55
# expect leases = 1
# expect task_retries = 0
# expect cost_usd = 0.06
platform:
  datacenters:
    - name: dc
      vms: [{name: v, count: 3, boot: 10 s, price: $3.6/h, billing: {increment: 1 min}, autoscale: {}}]
workflows:
  - name: w
    datasets: [{name: f, size: 1 MB}]
    tasks:
      - {name: a, runtime: 5 s, outputs: [f]}
      - {name: b, runtime: 5 s, inputs: [f], release: 50 s}
policies: {scheduler: fifo}
