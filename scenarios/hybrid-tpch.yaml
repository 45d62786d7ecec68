# The setting of Oktay et al. (IEEE CLOUD 2012): 100 GB of TPC-H data, 14 private nodes and 38 public ones.
# The forty queries are ours. They read the columns of TPC-H's Q1, Q3, Q6 and Q11 through the same operators.
name: hybrid-tpch

platform:
  datacenters:
    - {name: office, vms: [{name: own, count: 14}]}
    - {name: cloud, vms: [{name: rented, count: 38}]}
  wan: {bandwidth: 100 Mbps, latency: 40 ms}

hybrid:
  private: {datacenter: office, throughput: 8 MB/s}
  public: {datacenter: cloud, throughput: 40 MB/s}
  limits: {money: 50%, disclosure: 262548600}
  catalog:
    tpch: 100
    tables:
      - {name: lineitem, sensitive_fraction: 5%}
      - name: customer
        columns:
          - {name: c_name, sensitive: true}
          - {name: c_address, sensitive: true}
          - {name: c_phone, sensitive: true}
  queries:
    - {name: summary-0, frequency: 3, file: data/hybrid/line-summary.sql, parameters: {days: 60}}
    - {name: backlog-0, frequency: 10, file: data/hybrid/backlog.sql, parameters: {segment: AUTOMOBILE, day: 1995-03-01}}
    - {name: discounts-0, frequency: 2, file: data/hybrid/discounts.sql, parameters: {start: 1993-01-01, rate: 0.02, units: 24}}
    - {name: stock-0, frequency: 5, file: data/hybrid/stock.sql, parameters: {country: ALGERIA}}
    - {name: summary-1, frequency: 2, file: data/hybrid/line-summary.sql, parameters: {days: 66}}
    - {name: contacts-1, frequency: 8, file: data/hybrid/backlog-contacts.sql, parameters: {segment: BUILDING, day: 1995-03-04}}
    - {name: discounts-1, frequency: 8, file: data/hybrid/discounts.sql, parameters: {start: 1994-01-01, rate: 0.03, units: 25}}
    - {name: stock-1, frequency: 8, file: data/hybrid/stock.sql, parameters: {country: BRAZIL}}
    - {name: summary-2, frequency: 7, file: data/hybrid/line-summary.sql, parameters: {days: 72}}
    - {name: backlog-2, frequency: 4, file: data/hybrid/backlog.sql, parameters: {segment: FURNITURE, day: 1995-03-07}}
    - {name: discounts-2, frequency: 2, file: data/hybrid/discounts.sql, parameters: {start: 1995-01-01, rate: 0.04, units: 24}}
    - {name: stock-2, frequency: 8, file: data/hybrid/stock.sql, parameters: {country: CANADA}}
    - {name: summary-3, frequency: 1, file: data/hybrid/line-summary.sql, parameters: {days: 78}}
    - {name: contacts-3, frequency: 7, file: data/hybrid/backlog-contacts.sql, parameters: {segment: HOUSEHOLD, day: 1995-03-10}}
    - {name: discounts-3, frequency: 7, file: data/hybrid/discounts.sql, parameters: {start: 1996-01-01, rate: 0.05, units: 25}}
    - {name: stock-3, frequency: 10, file: data/hybrid/stock.sql, parameters: {country: EGYPT}}
    - {name: summary-4, frequency: 1, file: data/hybrid/line-summary.sql, parameters: {days: 84}}
    - {name: backlog-4, frequency: 8, file: data/hybrid/backlog.sql, parameters: {segment: MACHINERY, day: 1995-03-13}}
    - {name: discounts-4, frequency: 5, file: data/hybrid/discounts.sql, parameters: {start: 1997-01-01, rate: 0.06, units: 24}}
    - {name: stock-4, frequency: 4, file: data/hybrid/stock.sql, parameters: {country: FRANCE}}
    - {name: summary-5, frequency: 10, file: data/hybrid/line-summary.sql, parameters: {days: 90}}
    - {name: contacts-5, frequency: 2, file: data/hybrid/backlog-contacts.sql, parameters: {segment: AUTOMOBILE, day: 1995-03-16}}
    - {name: discounts-5, frequency: 6, file: data/hybrid/discounts.sql, parameters: {start: 1993-01-01, rate: 0.07, units: 25}}
    - {name: stock-5, frequency: 1, file: data/hybrid/stock.sql, parameters: {country: GERMANY}}
    - {name: summary-6, frequency: 1, file: data/hybrid/line-summary.sql, parameters: {days: 96}}
    - {name: backlog-6, frequency: 1, file: data/hybrid/backlog.sql, parameters: {segment: BUILDING, day: 1995-03-19}}
    - {name: discounts-6, frequency: 9, file: data/hybrid/discounts.sql, parameters: {start: 1994-01-01, rate: 0.08, units: 24}}
    - {name: stock-6, frequency: 1, file: data/hybrid/stock.sql, parameters: {country: INDIA}}
    - {name: summary-7, frequency: 7, file: data/hybrid/line-summary.sql, parameters: {days: 102}}
    - {name: contacts-7, frequency: 4, file: data/hybrid/backlog-contacts.sql, parameters: {segment: FURNITURE, day: 1995-03-22}}
    - {name: discounts-7, frequency: 7, file: data/hybrid/discounts.sql, parameters: {start: 1995-01-01, rate: 0.09, units: 25}}
    - {name: stock-7, frequency: 1, file: data/hybrid/stock.sql, parameters: {country: JAPAN}}
    - {name: summary-8, frequency: 9, file: data/hybrid/line-summary.sql, parameters: {days: 108}}
    - {name: backlog-8, frequency: 4, file: data/hybrid/backlog.sql, parameters: {segment: HOUSEHOLD, day: 1995-03-25}}
    - {name: discounts-8, frequency: 8, file: data/hybrid/discounts.sql, parameters: {start: 1996-01-01, rate: 0.02, units: 24}}
    - {name: stock-8, frequency: 8, file: data/hybrid/stock.sql, parameters: {country: KENYA}}
    - {name: summary-9, frequency: 9, file: data/hybrid/line-summary.sql, parameters: {days: 114}}
    - {name: contacts-9, frequency: 4, file: data/hybrid/backlog-contacts.sql, parameters: {segment: MACHINERY, day: 1995-03-28}}
    - {name: discounts-9, frequency: 6, file: data/hybrid/discounts.sql, parameters: {start: 1997-01-01, rate: 0.03, units: 25}}
    - {name: stock-9, frequency: 4, file: data/hybrid/stock.sql, parameters: {country: PERU}}
