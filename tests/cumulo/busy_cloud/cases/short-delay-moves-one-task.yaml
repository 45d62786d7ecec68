# The query holds v-0 from 9 s to 12 s, too little for a new plan of 1,000 s. b moves to the idle v-1 all the same.
# expect task.b.start_s = 10
# expect task.c.finish_s = 1011
platform:
  datacenters: [{name: dc, vms: [{name: v, count: 2}]}]
tenants:
  - {name: q, vms: v-0, arrivals: {at: [9 s]}, queries: [{name: short, cpu: 3 s}]}
workflows:
  - name: w
    tasks: [{name: b, runtime: 1 s, release: 10 s}, {name: c, runtime: 1000 s, after: [b]}]
