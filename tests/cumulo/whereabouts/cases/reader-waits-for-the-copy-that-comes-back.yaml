# One link is down for good, and the other is back at 50 s.
# expect makespan_s = 160
platform:
  datacenters:
  - {name: a}
  - {name: b}
  - name: c
    vms:
    - {name: v}
  links:
  - between: [a, c]
    bandwidth: 10 MB/s
  - between: [b, c]
    bandwidth: 100 MB/s
workflows:
- name: w
  datasets:
  - name: x
    size: 1 GB
    at: [a, b]
  tasks:
  - name: t
    runtime: 10 s
    inputs: [x]
faults:
- link: [a, c]
  at: 0 s
  for: 50 s
- link: [b, c]
  at: 5 s
