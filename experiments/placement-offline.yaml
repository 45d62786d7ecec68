name: Data placement, offline
description: >
  Five equal sites, and 125 random workflows at each of four sizes. Zhao et al. do not give their slack,
  and savings rise with it, so their figures stand beside each of three.
scenario: ../scenarios/placement.yaml
vary:
  data.slack: [1.05, 1.2, 2]
  data.fixed_share: [0, 0.1]
  workflows.pool.generate.tasks: [30, 45, 60, 90]
  policies.placement: [consistent-hash, random, yuan, bea, bea-pso, anneal]
replications: 125
compare:
  by: policies.placement
  baseline: [consistent-hash, yuan]
  metrics: [wan_bytes]
  across: workflows.pool.generate.tasks
published:
  - source: Zhao et al. 2016, from a second-hand account
    metric: wan_bytes
    figures:
      - {where: {policies.placement: bea, data.fixed_share: 0}, baseline: consistent-hash, change_percent: -29.8}
      - {where: {policies.placement: bea, data.fixed_share: 0}, baseline: yuan, change_percent: -8.8}
      - {where: {policies.placement: bea, data.fixed_share: 0.1}, baseline: consistent-hash, change_percent: -26.1}
      - {where: {policies.placement: bea, data.fixed_share: 0.1}, baseline: yuan, change_percent: -8.4}
      - {where: {policies.placement: bea-pso, data.fixed_share: 0}, baseline: consistent-hash, change_percent: -34.3}
      - {where: {policies.placement: bea-pso, data.fixed_share: 0}, baseline: yuan, change_percent: -13.0}
      - {where: {policies.placement: bea-pso, data.fixed_share: 0.1}, baseline: consistent-hash, change_percent: -29.1}
      - {where: {policies.placement: bea-pso, data.fixed_share: 0.1}, baseline: yuan, change_percent: -12.1}
