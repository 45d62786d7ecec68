# Sent public, the query would run for 100 s, and its VM linger for the hour until the next arrives: $1 against $0.50.
# expect hybrid.budget_overrun_usd = 0
# expect hybrid.queries_public = 0
platform:
  datacenters:
    - {name: home, vms: [{name: own}]}
    - {name: cloud, vms: [{name: rented, price: $1/h, autoscale: {max: 1, policy: {on-demand: {idle: 2 h}}}}]}
  wan: {bandwidth: 100 Mbps}
hybrid:
  private: {datacenter: home}
  public: {datacenter: cloud}
  limits: {money: $0.50, disclosure: unlimited}
  items: [{name: i, size: 1 MB}]
  queries:
    - {name: q0, private_time: 1000 s, public_time: 100 s, needs: [i]}
    - {name: q1, private_time: 1000 s, public_time: 100 s, needs: [i]}
  arrivals: {every: 1 h}
