# A service that runs other people's workflows, each with a deadline, on a pool that it leases by the hour.
name: workflow-service

platform:
  catalogue: data/nine-types.csv
  datacenters:
    - name: region
      vms:
        - name: vm
          type: x[1235]
          count: 150
          bandwidth: 125 MB/s
          boot: 60 s
          billing: {increment: 1 h}
          autoscale: {policy: on-demand}

workflows:
  - &stream
    name: ligo
    generate: {shape: ligo, tasks: 30}
    arrivals: {poisson: 12/h}
    duration: 4 h
    deadline: {factor: {uniform: [2, 6]}}
    noise: 0.1
  - {<<: *stream, name: sipht, generate: {shape: sipht, tasks: 30}}
  - {<<: *stream, name: montage, generate: {shape: montage, tasks: 30}}

policies:
  scheduler: epsm
