//! The TPC-H schema, with statistics of the data that `tpchgen` writes at scale factor 1.

use Count::{Fixed, Scaled};

use super::{Column, Domain, Scale, Table};

/// A count at scale factor 1.
#[derive(Clone, Copy)]
enum Count {
    Fixed(u64),
    Scaled(u64),
}

impl Count {
    fn at(self, scale_factor: f64) -> u64 {
        match self {
            Fixed(count) => count,
            Scaled(count) => (libm::round(count as f64 * scale_factor) as u64).max(1),
        }
    }
}

const fn numbers(min: f64, max: f64) -> Option<Domain> {
    Some(Domain { scale: Scale::Number, min, max })
}

const fn days(min: f64, max: f64) -> Option<Domain> {
    Some(Domain { scale: Scale::Date, min, max })
}

/// A column's name, mean width in bytes, distinct values and range.
type Facts = (&'static str, f64, Count, Option<Domain>);

const REGION: &[Facts] = &[
    ("r_regionkey", 8.0, Fixed(5), numbers(0.0, 4.0)),
    ("r_name", 6.8, Fixed(5), None),
    ("r_comment", 66.0, Fixed(5), None),
];

const NATION: &[Facts] = &[
    ("n_nationkey", 8.0, Fixed(25), numbers(0.0, 24.0)),
    ("n_name", 7.08, Fixed(25), None),
    ("n_regionkey", 8.0, Fixed(5), numbers(0.0, 4.0)),
    ("n_comment", 74.28, Fixed(25), None),
];

const SUPPLIER: &[Facts] = &[
    ("s_suppkey", 8.0, Scaled(10_000), numbers(1.0, 10_000.0)),
    ("s_name", 18.0, Fixed(10_000), None),
    ("s_address", 24.98, Fixed(10_000), None),
    ("s_nationkey", 8.0, Fixed(25), numbers(0.0, 24.0)),
    ("s_phone", 15.0, Fixed(10_000), None),
    ("s_acctbal", 8.0, Fixed(9_955), numbers(-998.22, 9_999.72)),
    ("s_comment", 62.57, Fixed(10_000), None),
];

const CUSTOMER: &[Facts] = &[
    ("c_custkey", 8.0, Scaled(150_000), numbers(1.0, 150_000.0)),
    ("c_name", 18.0, Fixed(150_000), None),
    ("c_address", 25.05, Fixed(150_000), None),
    ("c_nationkey", 8.0, Fixed(25), numbers(0.0, 24.0)),
    ("c_phone", 15.0, Fixed(150_000), None),
    ("c_acctbal", 8.0, Fixed(140_187), numbers(-999.99, 9_999.99)),
    ("c_mktsegment", 9.0, Fixed(5), None),
    ("c_comment", 72.51, Fixed(149_968), None),
];

const PART: &[Facts] = &[
    ("p_partkey", 8.0, Scaled(200_000), numbers(1.0, 200_000.0)),
    ("p_name", 32.75, Fixed(199_997), None),
    ("p_mfgr", 14.0, Fixed(5), None),
    ("p_brand", 8.0, Fixed(25), None),
    ("p_type", 20.6, Fixed(150), None),
    ("p_size", 4.0, Fixed(50), numbers(1.0, 50.0)),
    ("p_container", 7.57, Fixed(40), None),
    ("p_retailprice", 8.0, Fixed(20_899), numbers(901.0, 2_098.99)),
    ("p_comment", 13.51, Fixed(131_753), None),
];

const PARTSUPP: &[Facts] = &[
    ("ps_partkey", 8.0, Scaled(200_000), numbers(1.0, 200_000.0)),
    ("ps_suppkey", 8.0, Scaled(10_000), numbers(1.0, 10_000.0)),
    ("ps_availqty", 4.0, Fixed(9_999), numbers(1.0, 9_999.0)),
    ("ps_supplycost", 8.0, Fixed(99_865), numbers(1.0, 1_000.0)),
    ("ps_comment", 123.61, Fixed(799_124), None),
];

const ORDERS: &[Facts] = &[
    ("o_orderkey", 8.0, Scaled(1_500_000), numbers(1.0, 6_000_000.0)),
    ("o_custkey", 8.0, Scaled(99_996), numbers(1.0, 149_999.0)),
    ("o_orderstatus", 1.0, Fixed(3), None),
    ("o_totalprice", 8.0, Fixed(1_464_556), numbers(857.71, 555_285.16)),
    ("o_orderdate", 4.0, Fixed(2_406), days(8_035.0, 10_440.0)),
    ("o_orderpriority", 8.4, Fixed(5), None),
    ("o_clerk", 15.0, Fixed(1_000), None),
    ("o_shippriority", 4.0, Fixed(1), numbers(0.0, 0.0)),
    ("o_comment", 48.51, Fixed(1_482_071), None),
];

const LINEITEM: &[Facts] = &[
    ("l_orderkey", 8.0, Scaled(1_500_000), numbers(1.0, 6_000_000.0)),
    ("l_partkey", 8.0, Scaled(200_000), numbers(1.0, 200_000.0)),
    ("l_suppkey", 8.0, Scaled(10_000), numbers(1.0, 10_000.0)),
    ("l_linenumber", 4.0, Fixed(7), numbers(1.0, 7.0)),
    ("l_quantity", 8.0, Fixed(50), numbers(1.0, 50.0)),
    ("l_extendedprice", 8.0, Fixed(933_900), numbers(901.0, 104_949.5)),
    ("l_discount", 8.0, Fixed(11), numbers(0.0, 0.1)),
    ("l_tax", 8.0, Fixed(9), numbers(0.0, 0.08)),
    ("l_returnflag", 1.0, Fixed(3), None),
    ("l_linestatus", 1.0, Fixed(2), None),
    ("l_shipdate", 4.0, Fixed(2_526), days(8_036.0, 10_561.0)),
    ("l_commitdate", 4.0, Fixed(2_466), days(8_065.0, 10_530.0)),
    ("l_receiptdate", 4.0, Fixed(2_554), days(8_038.0, 10_591.0)),
    ("l_shipinstruct", 12.0, Fixed(4), None),
    ("l_shipmode", 4.29, Fixed(7), None),
    ("l_comment", 26.49, Fixed(4_580_667), None),
];

const TABLES: [(&str, Count, &[Facts]); 8] = [
    ("region", Fixed(5), REGION),
    ("nation", Fixed(25), NATION),
    ("supplier", Scaled(10_000), SUPPLIER),
    ("customer", Scaled(150_000), CUSTOMER),
    ("part", Scaled(200_000), PART),
    ("partsupp", Scaled(800_000), PARTSUPP),
    ("orders", Scaled(1_500_000), ORDERS),
    ("lineitem", Scaled(6_001_215), LINEITEM),
];

/// The eight tables at a scale factor, which is about their size in GB.
///
/// Rows and the distinct counts of order, customer, part and supplier keys grow with it. Nothing else does.
pub fn tpch(scale_factor: f64) -> Vec<Table> {
    let column = |&(name, width, distinct, domain): &Facts| Column {
        name: name.to_owned(),
        width,
        distinct: Some(distinct.at(scale_factor)),
        domain,
        ..Column::default()
    };
    let table = |(name, rows, columns): (&str, Count, &[Facts])| Table {
        name: name.to_owned(),
        rows: rows.at(scale_factor),
        sensitive_fraction: 0.0,
        columns: columns.iter().map(column).collect(),
    };
    TABLES.map(table).into()
}
