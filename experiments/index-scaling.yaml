name: Index against broadcast, from 100 to 1,000 workers
description: >-
  After Zhang, Ai, Wang, Lu and Meng (CloudDB 2009). Each worker holds 300 records; in clustered data they
  form three clusters. The ranges cover 1/10,000 and 1/1,000 of the records.
scenario: ../scenarios/index.yaml
vary:
  method:
    variants:
      broadcast: {index.routing: broadcast}
      none: {index.cutting: none}
      random: {index.cutting: random}
      equal: {index.cutting: equal}
      clustering: {index.cutting: clustering}
  workers:
    variants:
      100: {}
      300:
        platform.datacenters.dc.vms.node.count: 300
        index.records.generate.count: 90000
        index.records.generate.clusters: 900
      1000:
        platform.datacenters.dc.vms.node.count: 1000
        index.records.generate.count: 300000
        index.records.generate.clusters: 3000
  index.records.generate.distribution: [uniform, clustered]
  index.queries.generate.selectivity: [0, 0.0001, 0.001]
replications: 3
compare:
  by: method
  baseline: broadcast
  metrics: [index.latency_mean_s, index.nodes_contacted_mean, index.wasted_contacts_mean, index.size_bytes]
published:
  - source: Zhang et al. 2009, abstract
    metric: index.latency_mean_s
    figures:
      - where: {method: clustering}
        baseline: broadcast
        ratio: 0.1
        note: claimed as "an order of magnitude", not tabulated
