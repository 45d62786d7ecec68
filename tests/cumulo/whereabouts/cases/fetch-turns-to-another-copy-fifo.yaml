# Half has come from the near copy when its link fails. All of it then comes from the far one, in 10 s.
# expect makespan_s = 11.5
# expect wan_bytes = 150000000
platform:
  datacenters: [{name: near}, {name: far}, {name: site, vms: [{name: v}]}]
  links:
    - {between: [near, site], bandwidth: 100 MB/s}
    - {between: [far, site], bandwidth: 10 MB/s}
workflows:
  - name: w
    datasets: [{name: raw, size: 100 MB, at: [far, near]}]
    tasks: [{name: a, runtime: 1 s, inputs: [raw]}]
faults: [{link: [near, site], at: 0.5 s}]
policies: {scheduler: fifo}
