# VMs that are paid for only if the plan uses them. The faster a VM, the more its work costs.
name: schedulers-rental

platform:
  datacenters:
    - name: region
      bandwidth: 10 Gbps
      vms:
        - &offer
          name: small
          count: 16
          price: $0.10/h
          bandwidth: 1 Gbps
          boot: 45 s
          billing: {increment: 1 s, minimum: 60 s}
          autoscale: {policy: on-demand}
        - {<<: *offer, name: medium, count: 8, speed: 2, price: $0.30/h}
        - {<<: *offer, name: large, count: 4, speed: 4, price: $0.90/h}

workflows:
  - name: job
    generate: {shape: ligo, tasks: 100}

policies:
  scheduler: {budget-heft: {budget: $1}}
