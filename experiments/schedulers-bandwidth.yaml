name: Schedulers as the link between two datacenters widens
description: A generated Montage workflow of 500 tasks.
scenario: ../scenarios/montage.yaml
vary:
  policies.scheduler: [fifo, heft, random]
  platform.links.0.bandwidth: {from: 25 Mbps, to: 400 Mbps, factor: 2}
replications: 10
compare: {metrics: [makespan_s]}
