# Three centuries fit the clock; six do not, and must not wrap round.
# expect exit = 2
# expect stderr ~ 584 years
platform:
  datacenters: [{name: dc, vms: [{name: vm, speed: 0.25}]}]
workflows: [{name: w, tasks: [{name: a, runtime: 150 years}]}]
