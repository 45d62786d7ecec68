name: What spare room saves as replicas
description: >-
  Five equal sites hold 45 datasets, which 180 tasks read. `anneal` may keep each dataset in one store, two or all five.
scenario: ../scenarios/placement.yaml
vary:
  data.slack: [1.05, 1.2, 1.5, 2, 3, 4]
  copies:
    variants:
      one: {policies.placement: {anneal: {proposals: 300}}, workflows.pool.generate: &pool {shape: sharing, tasks: 180, datasets: 45}}
      two: {policies.placement: {anneal: {proposals: 300, replicas: 2}}, workflows.pool.generate: *pool}
      five: {policies.placement: {anneal: {proposals: 300, replicas: 5}}, workflows.pool.generate: *pool}
replications: 20
compare: {by: copies, baseline: one, metrics: [wan_bytes]}
