# The public VM is there only from 100 s, so the query that must run there ends at 120 s.
# expect makespan_s = 120
# expect cost.hybrid_usd = 0.2
platform:
  datacenters:
    - {name: own, vms: [{name: private}]}
    - {name: rented, vms: [{name: public, price: $36/h, autoscale: {policy: {schedule: {steps: [{at: 100 s, vms: 1}]}}}}]}
  wan: {}
hybrid:
  private: {datacenter: own}
  public: {datacenter: rented}
  limits: {money: $1}
  items: [{name: A, storage_cost: $0}]
  queries: [{name: q, private_time: 1000 s, public_time: 20 s, cost: $0, needs: [A]}]
