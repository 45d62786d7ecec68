name: MTDRSM against the paper, throughput
description: >
  Closed clients that do not think. There are about three workers to a tenant, so six clients each are about
  two to a worker.
scenario: ../scenarios/tenancy-paper.yaml
set:
  tenants.tenant.arrivals: {clients: {count: 6}}
  tenants.tenant.duration: 5 s
  tenants.tenant.warmup: 0.5 s
vary:
  workers:
    variants:
      10: {platform.datacenters.dc.vms.worker.count: 10, tenants.tenant.count: 4}
      20: {platform.datacenters.dc.vms.worker.count: 20, tenants.tenant.count: 7}
      50: {platform.datacenters.dc.vms.worker.count: 50, tenants.tenant.count: 17}
  tenants.tenant.mix: [tpc-c, ycsb]
  sla:
    variants:
      without: {tenants.tenant.sla: null}
      with: {}
  tenants.tenant.arrivals.clients.count: [3, 6, 12]
  tenants.tenant.skew: [0, 0.3]
  policies.dispatcher: [static, least-loaded, mtdrsm]
replications: 4
compare:
  by: policies.dispatcher
  baseline: [static, least-loaded]
  metrics: [throughput_per_s]
published:
  - source: Pallavi and Jayarekha 2020, all transactions over the new total
    metric: throughput_per_s
    figures:
      - {where: {policies.dispatcher: mtdrsm, workers: 10, sla: without}, baseline: static, change_percent: 5.87}
      - {where: {policies.dispatcher: mtdrsm, workers: 20, sla: without}, baseline: static, change_percent: 3.03}
      - {where: {policies.dispatcher: mtdrsm, workers: 50, sla: without}, baseline: static, change_percent: 2.63}
      - {where: {policies.dispatcher: mtdrsm, workers: 10, sla: with}, baseline: static, change_percent: 7.24}
      - {where: {policies.dispatcher: mtdrsm, workers: 20, sla: with}, baseline: static, change_percent: 7.4}
      - {where: {policies.dispatcher: mtdrsm, workers: 50, sla: with}, baseline: static, change_percent: 7.1}
  - source: Pallavi and Jayarekha 2020, completed transactions
    metric: throughput_per_s
    figures:
      - {where: {policies.dispatcher: mtdrsm, workers: 10, sla: without}, baseline: static, change_percent: 2.1}
      - {where: {policies.dispatcher: mtdrsm, workers: 20, sla: without}, baseline: static, change_percent: 0.6}
      - {where: {policies.dispatcher: mtdrsm, workers: 50, sla: without}, baseline: static, change_percent: 22.5}
      - {where: {policies.dispatcher: mtdrsm, workers: 10, sla: with}, baseline: static, change_percent: 19.4}
      - {where: {policies.dispatcher: mtdrsm, workers: 20, sla: with}, baseline: static, change_percent: 20.2}
      - {where: {policies.dispatcher: mtdrsm, workers: 50, sla: with}, baseline: static, change_percent: 17.2}
