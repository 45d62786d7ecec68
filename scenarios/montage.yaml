# A sky mosaic of 500 tasks across two datacenters. The images are in `east`; the faster VMs are in `west`.
name: montage
platform:
  datacenters:
    - name: east
      bandwidth: 10 Gbps
      egress_price: $0.09/GB
      vms:
        - {name: small, count: 8, cores: 2, memory: 8 GiB, bandwidth: 1 Gbps, price: $0.10/h}
    - name: west
      bandwidth: 10 Gbps
      egress_price: $0.09/GB
      vms:
        - {name: fast, count: 4, cores: 4, speed: 2, memory: 16 GiB, bandwidth: 1 Gbps, price: $0.45/h}
  links:
    - {between: [east, west], bandwidth: 200 Mbps, latency: 40 ms}
workflows:
  - name: mosaic
    generate: {shape: montage, tasks: 500}
    deliver_to: east
