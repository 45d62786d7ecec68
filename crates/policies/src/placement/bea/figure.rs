//! The correlation matrix as a picture.

use cumulo_model::Id;
use cumulo_model::outcome::{Axis, Figure, Plot};

use super::matrix::{Entry, Matrix};

/// A larger matrix is summed into this many rows and columns.
const CELLS: usize = 50;

/// `unit` is what 1 in the matrices stands for, in the unit that `what` names.
pub(super) fn before_and_after(before: &Matrix, after: &Matrix, (unit, what): (f64, &str)) -> Vec<Figure> {
    let count = before.items().len();
    if count < 2 {
        return Vec::new();
    }
    let cells = count.min(CELLS);
    let axis = match count > cells {
        true => Axis::linear(&format!("{count} datasets in {cells} blocks")),
        false => Axis::linear("dataset"),
    };
    let figure = |matrix: &Matrix, when: &str| {
        let mut rows = vec![vec![0.0; cells]; cells];
        for item in matrix.items() {
            for &Entry { other, value } in matrix.row(item) {
                rows[item.index() * cells / count][other.index() * cells / count] += value as f64 * unit;
            }
        }
        let title = format!("Correlation of datasets {when} ordering ({what})");
        Figure { title, x: axis.clone(), y: axis.clone(), plot: Plot::Matrix(rows) }
    };
    vec![figure(before, "before"), figure(after, "after")]
}
