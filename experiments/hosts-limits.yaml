name: The limits of headroom's gain
description: >-
  The same day with checks that fall between the changes of load, and with memory that may not be overcommitted.
scenario: ../scenarios/hosts.yaml
vary:
  policy:
    variants:
      lr mc: {policies.consolidation: {classic: {detector: lr, selector: mc}}}
      headroom: {policies.consolidation: headroom}
  setting:
    variants:
      as shipped: {}
      late checks: {policies.consolidation.first: 150 s}
      memory limited: {platform.datacenters.dc.overcommit.memory: 1}
replications: 5
compare: {by: policy, baseline: lr mc, metrics: [energy_j, hosts.migrations, hosts.overload_share]}
