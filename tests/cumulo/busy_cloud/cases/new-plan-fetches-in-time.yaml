# b is planned for v-0 at 100 s. A query takes v-0 at 15 s, so its input sets out for v-1 then, and is there at 65 s.
# expect task.b.finish_s = 110
platform:
  datacenters: [{name: dc, vms: [{name: v, count: 2, bandwidth: 1 MB/s}]}]
tenants:
  - {name: q, vms: v-0, arrivals: {at: [15 s]}, queries: [{name: long, cpu: 1000 s}]}
workflows:
  - name: w
    datasets: [{name: x, size: 50 MB}]
    tasks: [{name: b, runtime: 10 s, inputs: [x], release: 100 s}]
