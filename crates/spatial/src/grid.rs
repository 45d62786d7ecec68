//! Cutting records into cubes.

use crate::Cube;

/// Records sorted into the cells that cuts along their attributes make. Only cells with a record exist.
#[derive(Debug)]
pub struct Grid<'a> {
    attributes: usize,
    values: &'a [f64],
    cell_of_record: Vec<u32>,
    cells: usize,
}

impl<'a> Grid<'a> {
    /// All records in one cell. `values` holds one record after another.
    pub fn new(attributes: usize, values: &'a [f64]) -> Grid<'a> {
        let records = values.len() / attributes;
        Grid { attributes, values, cell_of_record: vec![0; records], cells: records.min(1) }
    }

    /// How many cells hold a record.
    pub fn cells(&self) -> usize {
        self.cells
    }

    /// Every record's value of one attribute.
    pub fn column(&self, attribute: usize) -> impl Iterator<Item = f64> + use<'a> {
        self.values.chunks_exact(self.attributes).map(move |record| record[attribute])
    }

    /// Cuts every cell at these ascending values of `attribute`. A record on a cut goes above it.
    pub fn cut(&mut self, attribute: usize, cuts: &[f64]) {
        let intervals = cuts.len() + 1;
        let mut renumbered = vec![None; self.cells * intervals];
        self.cells = 0;
        for (value, cell) in self.column(attribute).zip(&mut self.cell_of_record) {
            let part = *cell as usize * intervals + cuts.partition_point(|&cut| cut <= value);
            *cell = *renumbered[part].get_or_insert_with(|| {
                self.cells += 1;
                self.cells as u32 - 1
            });
        }
    }

    /// Each cell, shrunk to its records.
    pub fn cubes(&self) -> Vec<Cube> {
        let mut cubes: Vec<Cube> = Vec::with_capacity(self.cells);
        for (record, &cell) in self.values.chunks_exact(self.attributes).zip(&self.cell_of_record) {
            // Cells are numbered in the order of their first records.
            match cubes.get_mut(cell as usize) {
                Some(cube) => cube.widen(record),
                None => cubes.push(Cube::point(record)),
            }
        }
        cubes
    }
}
