name: MTDRSM against the paper, latency
description: >
  Open Poisson arrivals. The paper gives no query demands, load or skew, so each of its figures stands beside
  ours at every load and skew. Where a tenant needs more than its share, `static` is overloaded and its latency
  depends on the length of the run.
scenario: ../scenarios/tenancy-paper.yaml
set:
  tenants.tenant.changes: [{at: 0 s, load: 1}]
vary:
  workers:                       # at these rates, load 1 keeps every core busy with TPC-C
    variants:
      10: {platform.datacenters.dc.vms.worker.count: 10, tenants.tenant.count: 4, tenants.tenant.arrivals.poisson: 270.6/s}
      20: {platform.datacenters.dc.vms.worker.count: 20, tenants.tenant.count: 7, tenants.tenant.arrivals.poisson: 309.2/s}
      50: {platform.datacenters.dc.vms.worker.count: 50, tenants.tenant.count: 17, tenants.tenant.arrivals.poisson: 318.3/s}
  mix:
    variants:
      tpc-c: {}
      ycsb:                      # its queries are 0.525 times as long, so slower workers keep the load the same
        tenants.tenant.mix: ycsb
        platform.datacenters.dc.vms.worker.speed: 0.525
        platform.datacenters.dc.vms.worker.disk_bandwidth: 52.5 MB/s
  sla:
    variants:
      without: {tenants.tenant.sla: null}
      with: {}
  load:
    variants:
      40%: {tenants.tenant.changes.0.load: 0.4}
      60%: {tenants.tenant.changes.0.load: 0.6}
      70%: {tenants.tenant.changes.0.load: 0.7}
  tenants.tenant.skew: [0, 0.3]
  policies.dispatcher: [static, least-loaded, mtdrsm]
replications: 4
compare:
  by: policies.dispatcher
  baseline: [static, least-loaded]
  metrics: [latency_mean_s, latency_p99_s]
published:
  - source: Pallavi and Jayarekha 2020
    metric: latency_mean_s
    figures:
      - {where: {policies.dispatcher: mtdrsm, workers: 10, sla: without}, baseline: static, change_percent: -23.87}
      - {where: {policies.dispatcher: mtdrsm, workers: 20, sla: without}, baseline: static, change_percent: -11.82}
      - {where: {policies.dispatcher: mtdrsm, workers: 50, sla: without}, baseline: static, change_percent: -46.63}
      - {where: {policies.dispatcher: mtdrsm, workers: 10, sla: with}, baseline: static, change_percent: -23.08}
      - {where: {policies.dispatcher: mtdrsm, workers: 20, sla: with}, baseline: static, change_percent: -11.7}
      - {where: {policies.dispatcher: mtdrsm, workers: 50, sla: with}, baseline: static, change_percent: -45.83}
