# A distributed index of 30,000 clustered records on 100 workers, each of which holds three clusters.
name: index

platform:
  datacenters:
    - name: dc
      vms:
        - {name: node, count: 100, bandwidth: 1 Gbps}

index:
  records:
    generate: {count: 30000, distribution: clustered, clusters: 300, spread: 0.002}
  queries:
    generate: {count: 50, selectivity: 0.001}
  # Far enough apart that queries do not queue, even when each goes to 1,000 workers.
  arrivals: {every: 1 s}
