# The setting of the placement experiments: five equal sites, and tasks that read from a common pool.
# With `data-local` and no cache, wan_bytes is the data movement that the placement papers minimise.
name: placement

platform:
  datacenters:
    - {name: s0, vms: [{name: v0}]}
    - {name: s1, vms: [{name: v1}]}
    - {name: s2, vms: [{name: v2}]}
    - {name: s3, vms: [{name: v3}]}
    - {name: s4, vms: [{name: v4}]}
  wan: {bandwidth: 100 MB/s}

workflows:
  - name: pool
    generate: {shape: sharing, tasks: 45}   # as many datasets of 1 to 100 MB; each task reads 2 to 5

data:
  slack: 1.2

policies: {scheduler: data-local, placement: bea, cache: none}
