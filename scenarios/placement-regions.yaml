# Four regions whose links and prices differ by pair and by direction. The figures in the file are
# illustrative, not measurements.
name: placement-regions

platform:
  datacenters:
    - {name: virginia, vms: [{name: va, count: 4}]}
    - {name: ireland, vms: [{name: ie, count: 4}]}
    - {name: sao-paulo, vms: [{name: sp, count: 4}]}
    - {name: sydney, vms: [{name: sy, count: 4}]}
  measured:
    - file: data/regions.csv

workflows:
  - name: pool
    generate: {shape: sharing, tasks: 60, size: {uniform: [1 GB, 100 GB]}, runtime: 1 min}

data:
  slack: 1.2
  fixed_share: 0.1

policies:
  scheduler: data-local
  placement: {anneal: {objective: egress}}
  cache: none
