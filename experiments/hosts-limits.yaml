name: The limits of headroom's gain
description: >-
  The same day with checks that fall between the changes of load, and with memory that may not be overcommitted.
scenario: ../scenarios/hosts.yaml
vary:
  setting:
    variants:
      as shipped: {}
      late checks: {policies.consolidation.first: 150 s}
      memory limited: {platform.datacenters.dc.overcommit.memory: 1}
replications: 5
