# Every kind of workload at once. They take each other's slots, fill each other's links and meet the same faults.
name: one-cloud

platform:
  datacenters:
    - name: campus
      egress_price: $0/GB
      storage: 8 GB
      bandwidth: 2 Gbps
      vms:
        - {name: rack-a, count: 4, cores: 2, bandwidth: 1 Gbps, disk_bandwidth: 400 MB/s, price: $0.08/h}
        - {name: rack-b, count: 4, cores: 2, bandwidth: 1 Gbps, disk_bandwidth: 400 MB/s, price: $0.08/h}
    - name: cloud
      storage: 8 GB
      bandwidth: 2 Gbps
      egress_price: $0.09/GB
      vms:
        - {name: rented, count: 4, cores: 2, speed: 1.5, boot: 20 s, bandwidth: 1 Gbps, price: $0.20/h}
  links:
    - {between: [campus, cloud], bandwidth: 200 Mbps, latency: 20 ms}

workflows:
  - {name: mosaic, generate: {shape: montage, tasks: 120}, deliver_to: campus}

tenants:
  - name: shop
    count: 3
    vms: [rack-a, rack-b]
    arrivals: {poisson: 2/s}
    duration: 4 min
    sla: {latency: 2 s, percentile: 95}
    queries:
      - {name: read, weight: 4, cpu: {exponential: 80 ms}, io: 2 MB}
      - {name: report, cpu: {exponential: 400 ms}, io: 20 MB}

hybrid:
  private: {datacenter: campus}
  public: {datacenter: cloud}
  limits: {money: $3, disclosure: 0}
  items:
    - {name: sales, size: 400 MB, storage_cost: $0.06}
    - {name: patients, size: 100 MB, storage_cost: $0.02, sensitive_cells: 100000}
  queries:
    - {name: trend, frequency: 3, private_time: 40 s, public_time: 15 s, cost: $0.02, needs: [sales], result: 20 MB}
    - {name: cohort, frequency: 4, private_time: 12 s, public_time: 4 s, cost: $0.01, needs: [patients]}

mapreduce:
  vms: [rack-a, rack-b]
  map_rate: 16 MB/s
  reduce_rate: 32 MB/s
  jobs:
    - {name: sort, submit: 10 s, input: 2 GB, shuffle: 2 GB, output: 1 GB, reducers: 4}
    - {name: count, submit: 60 s, input: 1 GB, shuffle: 50 MB, output: 1 MB}

index:
  vms: rack-b
  records: {generate: {count: 5000, distribution: clustered}}
  queries: {generate: {count: 400, selectivity: 0.001, inserts: 0.05}}
  arrivals: {poisson: 2/s}

faults:
  - {vm: rack-a-1, at: 45 s, for: 30 s}
  - {vm: rack-b, mtbf: 10 min, repair: 20 s, slowdown: 3}
  - {link: [campus, cloud], at: 70 s, for: 15 s}

policies:
  scheduler: dynamic
  placement: bea
  dispatcher: mtdrsm
  job_scheduler: fair
