# A workflow across two datacenters.
#
#   cumulo run scenario.yaml
#   cumulo explain scenario.yaml
#   cumulo compare scenario.yaml --vary policies.scheduler=heft,fifo --replications 30
name: two-sites
seed: 1                          # fixes every random draw

platform:
  datacenters:
    - name: east
      bandwidth: 10 Gbps         # to and from the datacenter's store; a limit that is left out is unlimited
      egress_price: $0.09/GB     # paid on bytes that leave; a price that is left out is 0
      vms:
        - name: small            # a group of identical VMs: small-0, small-1 ...
          count: 2
          cores: 2
          memory: 8 GiB
          bandwidth: 1 Gbps
          price: $0.10/h
    - name: west
      egress_price: $0.09/GB
      vms:
        - {name: fast, count: 1, cores: 4, speed: 2, memory: 16 GiB, bandwidth: 1 Gbps, price: $0.45/h}
  links:
    - {between: [east, west], bandwidth: 25 MB/s, latency: 40 ms}

workflows:
  - name: survey
    deliver_to: east             # the outputs that no task reads end up in this store
    # In place of `datasets` and `tasks`, read a WfFormat, DAX or DOT file, or generate a graph:
    #   file: montage.json
    #   generate: {shape: montage, tasks: 1000}
    datasets:
      - {name: raw, size: 2 GB, at: east}   # with `fixed: true`, it could never leave east
      - {name: red, size: 400 MB}
      - {name: green, size: 400 MB}
      - {name: blue, size: 400 MB}
      - {name: red-fit, size: 50 MB}
      - {name: green-fit, size: 50 MB}
      - {name: blue-fit, size: 50 MB}
      - {name: mosaic, size: 120 MB}
    tasks:                       # a task waits for the tasks that write its inputs
      - {name: split, runtime: 20 s, inputs: [raw], outputs: [red, green, blue]}   # run time at speed 1
      # A distribution may stand in for a run time or a size.
      - {name: fit-red, runtime: {uniform: [40 s, 120 s]}, cores: 2, inputs: [red], outputs: [red-fit]}
      - {name: fit-green, runtime: {uniform: [40 s, 120 s]}, cores: 2, inputs: [green], outputs: [green-fit]}
      - {name: fit-blue, runtime: {uniform: [40 s, 120 s]}, cores: 2, inputs: [blue], outputs: [blue-fit]}
      - {name: merge, runtime: 30 s, memory: 4 GiB, inputs: [red-fit, green-fit, blue-fit], outputs: [mosaic]}

policies:
  scheduler: heft                # `cumulo policies` lists the others
