# A genome pipeline on spot VMs that cost 30% of the regular price, and are taken back every two hours on average.
name: spot
platform:
  datacenters:
    - name: cloud
      bandwidth: 10 Gbps
      vms:
        - name: worker
          count: 16
          cores: 4
          bandwidth: 1 Gbps
          boot: 1 min
          price: $0.06/h
          billing: {increment: 1 s, minimum: 1 min}
          autoscale: {policy: {on-demand: {idle: 1 min}}}
          spot: {lifetime: 2 h, notice: 2 min, unavailable: 10 min}
workflows:
  - name: genome
    generate: {shape: epigenomics, tasks: 250}
    deliver_to: cloud
    datasets:
      - {name: "*", only: derived, at: cloud}   # outputs go to the store, where losing a VM cannot lose them
recovery:
  checkpoint: {every: 10 min, cost: 15 s}
policies:
  scheduler: fifo
