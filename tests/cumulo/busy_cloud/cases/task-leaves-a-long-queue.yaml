# The task is planned for `fast` at 1 s, and 1000 older queries of 1 s pass it. At n s it expects to end there at
# (n + 1) + n + 5 s, against n + 10 s on `slow`. So it moves at 5 s, and does not wait for 1000 s.
# expect task.t.finish_s = 15
platform:
  datacenters: [{name: dc, vms: [{name: fast, speed: 2}, {name: slow}]}]
tenants:
  - {name: q, vms: fast, arrivals: {bursts: {size: 1000, every: 1 h}}, duration: 1 s, queries: [{name: q, cpu: 2 s}]}
workflows: [{name: w, start: 0.5 s, tasks: [{name: t, runtime: 10 s}]}]
