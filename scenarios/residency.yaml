# Records, and all that is derived from them, must stay in Europe, though the VMs in Ohio are faster and cheaper.
name: residency

platform:
  datacenters:
    - {name: ohio, egress_price: $0.02/GB, vms: [{name: us, count: 8, speed: 2, price: $0.20/h, autoscale: {}}]}
    - {name: paris, egress_price: $0.02/GB, vms: [{name: fr, count: 4, price: $0.24/h, autoscale: {}}]}
    - {name: dublin, egress_price: $0.02/GB, vms: [{name: ie, count: 4, price: $0.22/h, autoscale: {}}]}
  links: [{between: [paris, dublin], bandwidth: 2 Gbps, latency: 10 ms}]
  wan: {bandwidth: 500 Mbps, latency: 45 ms}

workflows:
  - name: study
    generate: {shape: epigenomics, tasks: 60}
    datasets: [{name: "*", only: initial, at: paris, residency: [paris, dublin]}]
