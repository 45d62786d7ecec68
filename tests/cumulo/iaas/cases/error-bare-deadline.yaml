# A bare number might be seconds or a factor.
# expect exit = 2
# expect stderr ~ {factor: 1.5}
platform:
  datacenters:
    - name: region
      vms:
        - {name: slow, count: 2, price: $36/h, autoscale: {}}
        - {name: fast, count: 2, speed: 4, price: $288/h, autoscale: {}}
workflows: [{name: w, deadline: 1.5, tasks: [{name: a, runtime: 1 s}]}]
