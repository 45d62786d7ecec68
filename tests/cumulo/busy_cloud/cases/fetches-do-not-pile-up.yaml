# Each workflow fetches for 100 s and computes for 10 s. On a VM of its own the last, which comes at 30 s, ends at 140 s.
# expect makespan_s = 140
# expect workflow_time_mean_s = 110
platform:
  datacenters: [{name: dc, vms: [{name: v, count: 4, bandwidth: 10 MB/s}]}]
workflows:
  - name: w
    count: 4
    arrivals: {every: 10 s}
    datasets: [{name: x, size: 1 GB, at: dc}]
    tasks: [{name: t, runtime: 10 s, inputs: [x]}]
