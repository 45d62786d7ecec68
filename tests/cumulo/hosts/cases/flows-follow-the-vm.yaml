# The fetch has 10 MB/s until the VM's 50 MB have left the slow host at 5 s, and 100 MB/s for its other 200 MB.
# The output then goes to a VM on the same host, over none of its links.
# expect task.a.start_s = 7
# expect task.b.start_s = 8
platform:
  datacenters:
    - name: dc
      hosts: [{name: slow, bandwidth: 10 MB/s}, {name: fast, cores: 2, bandwidth: 100 MB/s}]
      vms: [{name: mover, memory: 50 MB}, {name: other, host: fast}]
workflows:
  - name: w
    datasets: [{name: raw, size: 250 MB, at: dc}, {name: out, size: 1 GB}]
    tasks:
      - {name: a, runtime: 1 s, inputs: [raw], outputs: [out], vm: mover}
      - {name: b, runtime: 1 s, inputs: [out], vm: other}
migrations: [{vm: mover-0, to: fast, at: 0 s}]
