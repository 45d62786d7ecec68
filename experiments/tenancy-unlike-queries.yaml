name: MTDRSM where queries differ
description: Half of the queries mostly compute and half mostly read, so it matters which ones share a worker.
scenario: ../scenarios/tenancy-unlike-queries.yaml
vary:
  policies.dispatcher: [least-loaded, mtdrsm]
replications: 5
compare: {metrics: [latency_mean_s, latency_p99_s]}
