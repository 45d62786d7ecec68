name: Isolation beside a noisy tenant
description: >
  How much seven quiet tenants slow down when an eighth starts its reports, at each level of isolation and
  with and without a fair dispatcher. The levels' overheads are the illustrative defaults.
scenario: ../scenarios/tenancy-noisy-neighbour.yaml
vary:
  policies.isolation: [none, shared-schema, separate-schema, separate-database, hypervisor]
  policies.dispatcher: [least-loaded, fair]
  neighbour:
    variants:
      silent: {tenants.noisy.arrivals: {at: []}}
      noisy: {}
replications: 5
compare:
  by: neighbour
  baseline: silent
  metrics:
    - tenant.quiet.latency_mean_s
    - tenant.quiet.latency_p99_s
    - tenants_meeting_sla_per_worker
    - cost_per_tenant_usd
