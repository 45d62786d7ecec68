name: The fewest workers for 200 tenants
description: Every tenant's p99 must stay within 200 ms.
scenario: ../scenarios/tenancy-sizing.yaml
vary:
  platform.datacenters.dc.vms.worker.count: {from: 10, to: 14, step: 1}
  policies.dispatcher: [least-loaded, mtdrsm]
replications: 5
compare: {by: policies.dispatcher, metrics: [worst_tenant_p99_s, latency_mean_s]}
goal:
  minimize: platform.datacenters.dc.vms.worker.count
  subject_to: {worst_tenant_p99_s: {max: 0.2}}
  for_each: policies.dispatcher
