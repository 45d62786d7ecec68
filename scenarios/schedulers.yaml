# A workflow on twelve VMs of three speeds, in two datacenters with a link that is narrower than a VM's own.
name: schedulers

platform:
  datacenters:
    - name: east
      bandwidth: 10 Gbps
      vms:
        - {name: east-slow, count: 3, speed: 1, bandwidth: 1 Gbps}
        - {name: east-medium, count: 2, speed: 1.5, bandwidth: 1 Gbps}
        - {name: east-fast, count: 1, speed: 3, bandwidth: 1 Gbps}
    - name: west
      bandwidth: 10 Gbps
      vms:
        - {name: west-slow, count: 3, speed: 1, bandwidth: 1 Gbps}
        - {name: west-medium, count: 2, speed: 1.5, bandwidth: 1 Gbps}
        - {name: west-fast, count: 1, speed: 3, bandwidth: 1 Gbps}
  wan: {bandwidth: 500 Mbps, latency: 30 ms}

workflows:
  - name: job
    # Moving every input at 1 Gbps would take as long as all the computing.
    generate: {shape: montage, tasks: 100, ccr: 1}

policies:
  scheduler: heft
