name: Placing queries as they arrive
description: >
  The forty queries arrive at random, each to be placed at once within what is left of the limits.
  hybrid.online_ratio is the planned time over that of the best plan in hindsight.
scenario: ../scenarios/hybrid-tpch.yaml
vary:
  hybrid.limits.money: [25%, 50%, 75%, 100%]
  hybrid.arrivals.poisson: [1/h, 4/d]
replications: 10
compare:
  by: hybrid.arrivals.poisson
  metrics: [hybrid.online_ratio, hybrid.response_mean_s, hybrid.money_usd]
