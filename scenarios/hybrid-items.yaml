# A hybrid workload without SQL. Item B serves two queries and is paid for and disclosed once, which `exact`
# finds (100 s) and `cpp-dp` misses (150 s).
name: hybrid-items

platform:
  datacenters:
    - {name: office, vms: [{name: own}]}
    - {name: cloud, vms: [{name: rented}]}
  wan: {bandwidth: 100 MB/s}

hybrid:
  private: {datacenter: office}
  public: {datacenter: cloud}
  limits: {money: $45, disclosure: 20}
  items:
    - {name: A, storage_cost: $10, sensitive_cells: 20}
    - {name: B, storage_cost: $10, sensitive_cells: 20}
  queries:
    - {name: q1, private_time: 100 s, public_time: 20 s, cost: $10, needs: [A]}
    - {name: q2, private_time: 80 s, public_time: 16 s, cost: $10, needs: [B]}
    - {name: q3, private_time: 70 s, public_time: 14 s, cost: $15, needs: [B]}
