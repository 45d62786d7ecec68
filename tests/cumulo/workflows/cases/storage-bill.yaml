# 10 GB for a month and 5 GB for its second half, at $0.02 a GB a month.
# expect storage_usd = 0.25
platform:
  datacenters: [{name: dc, storage_price: $0.02/GB/month, vms: [{name: vm}]}]
workflows:
  - name: w
    deliver_to: dc
    datasets: [{name: raw, size: 10 GB}, {name: out, size: 5 GB}]
    tasks:
      - {name: a, runtime: 365 h, inputs: [raw], outputs: [out]}
      - {name: b, runtime: 365 h, after: [a]}
