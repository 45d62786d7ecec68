# A load makes the VM draw 1.5 kW for an hour and 1 kW for another, in the second of which the price is negative.
# expect it_energy_j = 9000000
# expect energy_j = 18000000
# expect carbon_g = 1500
# expect electricity_usd = 0.2
# expect utilization = 0.25
platform:
  datacenters:
    - name: dc
      pue: 2
      carbon: 300 g/kWh
      electricity_price: {values: [$100/MWh, -$0.05/kWh], step: 1 h}
      vms: [{name: v, cores: 4, power: {idle: 1 kW, full: 2 kW}}]
loads: [{name: shift, values: [0.5, 0], step: 1 h}]
