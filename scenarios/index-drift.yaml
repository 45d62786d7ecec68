# An index whose data moves: old records are deleted while new ones arrive further and further away.
name: index-drift

platform:
  datacenters:
    - name: dc
      vms:
        - {name: node, count: 20, bandwidth: 1 Gbps}

index:
  records:
    generate: {count: 1000, distribution: clustered, clusters: 20, spread: 0.01}
  queries:
    generate: {count: 6000, selectivity: 0.002, inserts: 0.2, deletes: 0.2, drift: 0.5}
  arrivals: {poisson: 15/s}
