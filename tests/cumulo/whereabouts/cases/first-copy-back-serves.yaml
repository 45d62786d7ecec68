# Both stores are down at the start. The far one is back first, after 5 s.
# expect makespan_s = 16
platform:
  datacenters: [{name: near}, {name: far}, {name: site, vms: [{name: v}]}]
  links:
    - {between: [near, site], bandwidth: 100 MB/s}
    - {between: [far, site], bandwidth: 10 MB/s}
workflows:
  - name: w
    datasets: [{name: raw, size: 100 MB, at: [near, far]}]
    tasks: [{name: a, runtime: 1 s, inputs: [raw]}]
faults: [{datacenter: near, at: 0 s, for: 1 h}, {datacenter: far, at: 0 s, for: 5 s}]
