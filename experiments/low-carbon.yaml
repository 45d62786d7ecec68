name: Moving workflows to clean hours and sites
description: >-
  Three days of workflows between two datacenters with made-up carbon series, under heft and under low-carbon, as
  their deadlines loosen.
scenario: ../scenarios/low-carbon.yaml
vary:
  policies.scheduler: [heft, low-carbon]
  workflows.batch.deadline: [1 h, 3 h, 6 h, 12 h, 24 h]
replications: 10
compare: {by: policies.scheduler, baseline: heft, metrics: [carbon_g, energy_j, deadlines_met_share]}
