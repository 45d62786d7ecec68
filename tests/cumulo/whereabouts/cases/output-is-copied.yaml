# The output takes 1 s to its home, and 10 s from there to its replica.
# expect makespan_s = 12
# expect wan_bytes = 200000000
platform:
  datacenters: [{name: near}, {name: far}, {name: site, vms: [{name: v}]}]
  links:
    - {between: [near, site], bandwidth: 100 MB/s}
    - {between: [far, site], bandwidth: 10 MB/s}
workflows:
  - name: w
    datasets: [{name: out, size: 100 MB, at: [near, far]}]
    tasks: [{name: a, runtime: 1 s, outputs: [out]}]
