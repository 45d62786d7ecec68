# Each workflow fills a VM's downlink for 100 s, so on one VM the twenty would take 2000 s. A group that saw no load
# while they fetch would keep that one VM. Under `fifo` they take 440 s.
# expect makespan_s = 440 +- 50%
platform:
  datacenters: [{name: dc, vms: [{name: v, bandwidth: 10 MB/s, autoscale: {max: 20, policy: target-utilization}}]}]
workflows:
  - {name: w, count: 20, datasets: [{name: x, size: 1 GB, at: dc}], tasks: [{name: t, runtime: 10 s, inputs: [x]}]}
