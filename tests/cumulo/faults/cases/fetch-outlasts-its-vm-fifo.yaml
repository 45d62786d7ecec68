# Every fetch takes 1,000 s and every VM lives 900 s. Each lost fetch uses a retry, so the run ends.
# expect exit = 3
# expect tasks_failed = 1
# expect spot_reclaims = 4
platform:
  datacenters: [{name: dc, vms: [{name: v, bandwidth: 1 MB/s, spot: {lifetime: {constant: 15 min}}}]}]
workflows:
  - {name: w, datasets: [{name: raw, size: 1 GB}], tasks: [{name: a, runtime: 1 s, inputs: [raw]}]}
recovery: {retries: 3}
policies: {scheduler: fifo}
