# A distributed index: each worker keeps its records in a k-d tree, and the master keeps an R-tree of
# the cubes round them, so that it asks only the workers that may hold an answer.
#
#   cumulo run scenario.yaml --out results      # results/report.html draws the records and cubes
#   cumulo compare scenario.yaml --vary index.routing=broadcast,rtree --replications 5
name: index

platform:
  datacenters:
    - name: dc
      vms:
        - {name: node, count: 20, bandwidth: 1 Gbps, price: $0.10/h}   # node-0 is also the master

index:
  records:                       # or {file: points.csv}: a header, then one numeric column per attribute
    generate:
      count: 20000
      attributes: 2
      distribution: clustered    # or uniform, skewed
      clusters: 60
  queries:                       # or {file: ranges.csv}, with the columns x_min, x_max, y_min, y_max
    generate:
      count: 2000
      selectivity: 0.001         # the share of the records that a range covers; 0 for point queries
      inserts: 0.02              # shares of all operations
      deletes: 0.02
  arrivals: {poisson: 10/s}
  routing: rtree                 # or broadcast, which asks every worker
  partitioning: contiguous       # or hash, range
  cutting: clustering            # or equal, random, none
  maintenance: benefit-cost      # or never, {periodic: {every: 30 s}}

# faults:
#   - {vm: node-3, at: 1 min, for: 10 s}   # operations that need it wait for the repair
