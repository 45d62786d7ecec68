# Which of a clinic's monthly reports should run in a public cloud?
#   cumulo run scenario.yaml --out results      the plan, and results/partition.csv with the reasons
#   cumulo compare scenario.yaml --vary hybrid.limits.disclosure=0,5000000,unlimited
name: clinic-reports

platform:
  datacenters:
    - {name: clinic, vms: [{name: own, count: 4}]}
    # These VMs are leased only while they have queries to run.
    - {name: cloud, vms: [{name: rented, count: 16, boot: 60 s, price: $0.10/h}]}
  # Columns are uploaded, and results come back, over this link.
  wan: {bandwidth: 100 Mbps, latency: 30 ms}

hybrid:
  # The bytes a second that a side's query operators get through.
  private: {datacenter: clinic, throughput_per_vm: 2 MB/s}
  public: {datacenter: cloud, throughput_per_vm: 2 MB/s}

  # What the public side charges beside its VMs. These are the defaults.
  prices:
    storage: $0.14/GB/month   # for each public column
    put: $0.00001             # for each started `put_size` of a column
    put_size: 64 MB
    result: $0.12/GB          # for the results that come back
    get: $0.000001            # for each result

  # A month's budget, and the most sensitive cells that may leave. Either may be `unlimited`.
  limits: {money: $20, disclosure: 5000000}

  # List every column. `distinct`, `min` and `max` are optional, and sharpen the estimates.
  catalog:
    dialect: any   # or the database, such as postgresql, mysql or sqlserver
    tables:
      - name: patients
        rows: 2000000
        columns:
          - {name: id, width: 8 B, distinct: 2000000}
          - {name: full_name, width: 22 B, never_public: true}   # stays, whatever the limits
          - {name: born, width: 4 B, min: 1925-01-01, max: 2025-01-01, sensitive: true}
          - {name: district, width: 4 B, distinct: 120}
      - name: visits
        rows: 90000000
        sensitive_fraction: 1%   # of the rows, in every column
        columns:
          - {name: patient_id, width: 8 B, distinct: 2000000}
          - {name: visited, width: 4 B, distinct: 3650, min: 2015-01-01, max: 2025-01-01}
          - {name: ward, width: 4 B, distinct: 40}
          - {name: diagnosis, width: 6 B, distinct: 9000, sensitive: true}
          - {name: charge, width: 8 B, min: 0, max: 20000}

  # `frequency` is runs a month. In place of `sql`, write `file: report.sql` or `folder: reports`.
  queries:
    - name: ward-load
      frequency: 30
      sql: SELECT ward, visited, count(*) FROM visits GROUP BY ward, visited
    - name: income-by-district
      frequency: 8
      sql: |
        SELECT district, sum(charge)
        FROM visits JOIN patients ON id = patient_id
        WHERE visited >= DATE '2024-01-01'
        GROUP BY district
    - name: common-diagnoses
      frequency: 4
      sql: SELECT diagnosis, count(*) AS cases FROM visits GROUP BY diagnosis ORDER BY cases DESC LIMIT 50
    - name: large-bills
      frequency: 4
      sql: SELECT full_name, charge FROM patients JOIN visits ON patient_id = id WHERE charge > 19900

policies:
  partitioner: exact   # or cpp-dp, greedy, all-private, all-public
