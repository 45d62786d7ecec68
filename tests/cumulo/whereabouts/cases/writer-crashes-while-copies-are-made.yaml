# The upload ends at 110 s and the copy at 210 s. The writer has lost its own meanwhile, so the reader fetches.
# expect makespan_s = 320
# expect cost_usd = 2
platform:
  datacenters:
  - name: a
    vms:
    - {name: v}
  - {name: b, egress_price: $1/GB}
  - {name: c, egress_price: $1/GB}
  wan: {bandwidth: 10 MB/s}
workflows:
- name: w
  datasets:
  - name: x
    size: 1 GB
    at: [b, c]
  tasks:
  - name: p
    runtime: 10 s
    outputs: [x]
  - name: q
    runtime: 10 s
    inputs: [x]
faults:
- {vm: v-0, at: 150 s, for: 1 s}
