# The queries never leave four slots of their VM free at once, so the task gets a VM of its own: after a boot of 5 s,
# it runs for 10 s. It may take up to 10 s to find that out.
# expect workflow_time_mean_s = 20 +- 25%
platform:
  datacenters: [{name: dc, vms: [{name: v, cores: 4, boot: 5 s, autoscale: {max: 3}}]}]
tenants: [{name: q, arrivals: {every: 1 s}, duration: 500 s, queries: [{name: q, cpu: 2.5 s}]}]
workflows: [{name: w, start: 100 s, tasks: [{name: t, runtime: 10 s, cores: 4}]}]
