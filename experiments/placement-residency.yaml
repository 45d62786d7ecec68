name: The price of a residency
description: A workflow whose input is in Paris may run anywhere, only in Europe, or only in Paris.
scenario: ../scenarios/residency.yaml
vary:
  residency:
    variants:
      anywhere: {workflows.study.datasets.0.residency: anywhere}
      Europe: {workflows.study.datasets.0.residency: [paris, dublin]}
      Paris: {workflows.study.datasets.0.residency: paris}
replications: 20
compare: {by: residency, baseline: anywhere, metrics: [makespan_s, cost_usd, wan_bytes]}
