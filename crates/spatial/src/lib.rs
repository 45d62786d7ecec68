//! The trees and cubes of Cumulo's distributed index. Nothing here knows of simulation.
//!
//! A record is a slice with one finite number for each attribute. A worker keeps its records in a
//! [`KdTree`] and summarises them as [`Cube`]s, which a [`Grid`] cuts; the master keeps the cubes in an
//! [`RTree`]. Every operation returns the entries that it visited, which a simulator can turn into time.
//! That, and a number of attributes known only at run time, is why `rstar` and `kiddo` are not used.
//!
//! ```
//! use cumulo_spatial::{Cube, Interval, KdTree};
//!
//! let tree = KdTree::new(2, &[1.0, 2.0, 11.0, 5.0, 20.0, 3.0]);
//! let range = Cube::from_iter([Interval::new(0.0, 11.0), Interval::new(4.0, 9.0)]);
//! let mut found = Vec::new();
//! tree.search(&range, |record| found.push(record.to_vec()));
//! assert_eq!(found, [[11.0, 5.0]]);
//! ```

mod cube;
mod grid;
mod kd_tree;
mod r_tree;
#[cfg(test)]
mod tests;

pub use cube::{Cube, Interval, Space};
pub use grid::Grid;
pub use kd_tree::KdTree;
pub use r_tree::RTree;
