# The workflow that is due first goes first, and the one without a deadline last.
# expect task.c.finish_s = 10
# expect task.b.finish_s = 20
# expect task.a.finish_s = 30
# expect deadlines_met_share = 1
platform: {datacenters: [{name: region, vms: [{name: vm}]}]}
workflows:
  - {name: open, tasks: [{name: a, runtime: 10 s}]}
  - {name: later, deadline: 20 s, tasks: [{name: b, runtime: 10 s}]}
  - {name: sooner, deadline: 10 s, tasks: [{name: c, runtime: 10 s}]}
policies: {scheduler: edf}
