# What does it cost to meet a deadline on leased VMs? The nine types are those of Wu, Ishikawa, Zhu, Xia and Wen (2017).
name: deadline

platform:
  contention: none
  catalogue: data/nine-types.csv
  datacenters:
    - name: region
      vms:
        - name: vm
          type: "*"
          count: 50
          bandwidth: 20 MB/s
          billing: {increment: 5 min}
          autoscale: {policy: on-demand}

workflows:
  - name: job
    generate: {shape: ligo, tasks: 50}
    deadline: {factor: 2}

policies:
  scheduler: ic-pcp
