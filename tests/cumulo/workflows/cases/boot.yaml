# Booting is billed, and nothing is fetched until it is over: 30 s, 10 s for the input, 5 s of work.
# expect planned_makespan_s = 45
# expect makespan_s = 45
# expect cost_usd = 0.045
platform:
  datacenters: [{name: dc, vms: [{name: vm, boot: 30 s, bandwidth: 10 MB/s, price: $3.6/h}]}]
workflows:
  - name: w
    datasets: [{name: raw, size: 100 MB}]
    tasks: [{name: a, runtime: 5 s, inputs: [raw]}]
