//! The trees against plain lists.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{Cube, Grid, Interval, KdTree, RTree, Space};

fn cube(sides: &[(f64, f64)]) -> Cube {
    sides.iter().map(|&(min, max)| Interval::new(min, max)).collect()
}

fn unit_space(attributes: usize) -> Space {
    Space::new(&cube(&vec![(0.0, 1.0); attributes]))
}

/// Few distinct values, so that duplicates and hits on edges are common.
fn records(attributes: usize, most: usize) -> impl Strategy<Value = Vec<Vec<f64>>> {
    vec(vec((-6..6_i32).prop_map(f64::from), attributes), 0..most)
}

fn ranges(attributes: usize, most: usize) -> impl Strategy<Value = Vec<Cube>> {
    let side =
        (-7..6_i32, 0..8_i32).prop_map(|(min, length)| Interval::new(min.into(), (min + length).into()));
    vec(vec(side, attributes).prop_map(Cube::from_iter), 1..most)
}

fn inside(range: &Cube, record: &[f64]) -> bool {
    (0..record.len()).all(|at| (range[at].min..=range[at].max).contains(&record[at]))
}

fn sorted(mut records: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    records.sort_by(|a, b| a.partial_cmp(b).unwrap());
    records
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_kd_tree_answers_as_a_scan_does(
        (attributes, mut all, added, ranges) in
            (1..5_usize).prop_flat_map(|k| (Just(k), records(k, 300), records(k, 300), ranges(k, 30)))
    ) {
        let mut tree = KdTree::new(attributes, &all.concat());
        let mut added = added.chunks(10);
        for (step, range) in ranges.iter().enumerate() {
            for record in added.next().unwrap_or_default() {
                tree.insert(record);
                all.push(record.clone());
            }
            let mut found = Vec::new();
            tree.search(range, |record| found.push(record.to_vec()));
            let scanned = all.iter().filter(|record| inside(range, record)).cloned().collect();
            prop_assert_eq!(sorted(found), sorted(scanned));
            if step % 3 == 0 {
                tree.remove(range);
                all.retain(|record| !inside(range, record));
            }
            prop_assert_eq!(tree.len(), all.len());
        }
        prop_assert_eq!(sorted(tree.values().chunks(attributes).map(Vec::from).collect()), sorted(all));
    }

    #[test]
    fn the_reach_is_that_of_a_sorted_list(all in records(3, 200), count in 1..60_usize, x in -8.0..8.0_f64) {
        let centre = [x, 0.5, -2.0];
        let distance = |record: &Vec<f64>| (0..3).map(|at| (record[at] - centre[at]).abs()).fold(0.0, f64::max);
        let mut distances: Vec<f64> = all.iter().map(distance).collect();
        distances.sort_by(f64::total_cmp);
        distances.truncate(count);
        let reach = KdTree::new(3, &all.concat()).reach(&centre, count, &unit_space(3));
        prop_assert_eq!(reach, distances.pop().unwrap_or(0.0));
    }

    #[test]
    fn an_r_tree_answers_as_a_scan_does(
        (attributes, first, later) in (1..4_usize).prop_flat_map(|k| (Just(k), ranges(k, 150), ranges(k, 150))),
        removals_per_insert in 0..4_usize,
    ) {
        let mut all: Vec<(Cube, usize)> = first.into_iter().zip((0..5).cycle()).collect();
        let mut tree = RTree::new(unit_space(attributes), all.clone());
        for (step, range) in later.into_iter().enumerate() {
            let mut found = Vec::new();
            tree.search(&range, |&value| found.push(value));
            let apart = |cube: &Cube| (0..attributes).any(|at| cube[at].max < range[at].min || range[at].max < cube[at].min);
            let mut scanned: Vec<usize> = all.iter().filter(|item| !apart(&item.0)).map(|item| item.1).collect();
            found.sort_unstable();
            scanned.sort_unstable();
            prop_assert_eq!(found, scanned);
            tree.insert(range.clone(), step);
            all.push((range, step));
            for _ in 0..removals_per_insert.min(all.len()) {
                let (cube, value) = all.swap_remove(step * 7 % all.len());
                tree.remove(&cube, &value);
            }
        }
    }
}

#[test]
fn the_volume_is_the_product_of_the_sides() {
    assert_eq!(unit_space(2).volume(&cube(&[(1.0, 11.0), (2.0, 5.0)])), 30.0);
    assert_eq!(unit_space(2).volume(&cube(&[(1.0, 11.0), (2.0, 2.0)])), 0.0);
}

#[test]
fn a_constant_attribute_is_left_out_of_volumes() {
    let space = Space::new(&cube(&[(-10.0, 10.0), (7.0, 7.0)]));
    assert_eq!(space.volume(&cube(&[(0.0, 5.0), (7.0, 7.0)])), 0.25);
}

#[test]
fn of_flat_cubes_the_nearest_grows() {
    let cubes = [cube(&[(0.0, 1.0), (3.0, 3.0)]), cube(&[(8.0, 9.0), (3.0, 3.0)])];
    assert_eq!(unit_space(2).least_growth(cubes.iter(), &Cube::point(&[7.0, 3.0])), Some(1));
}

#[test]
fn a_grid_drops_empty_cells_and_shrinks_the_rest() {
    let values = [0.0, 0.0, 9.0, 9.0, 1.0, 2.0, 5.0, 8.0, 2.0, 7.0];
    let mut grid = Grid::new(2, &values);
    grid.cut(0, &[5.0]);
    grid.cut(1, &[5.0]);
    let expected = [[(0.0, 1.0), (0.0, 2.0)], [(5.0, 9.0), (8.0, 9.0)], [(2.0, 2.0), (7.0, 7.0)]];
    assert_eq!(grid.cubes(), expected.map(|sides| cube(&sides)));
    assert_eq!(grid.cells(), 3);
    assert_eq!(Grid::new(2, &[]).cubes(), []);
}

#[test]
fn records_inserted_in_order_leave_the_kd_tree_shallow() {
    let mut tree = KdTree::new(2, &[]);
    for step in 0..5000 {
        tree.insert(&[step.into(), 4.0]);
    }
    // No side holds over 3/4, so there are at most log(5000 / 8) / log(4 / 3) = 23 splits, then a leaf.
    for step in (0..5000).step_by(97) {
        assert!(tree.search(&Cube::point(&[step.into(), 4.0]), |_| ()) <= 23 + 16);
    }
}

#[test]
fn an_r_tree_prunes_whether_packed_or_grown() {
    let squares = (0..4096_u32).map(|n| n * 1237 % 4096).map(|n| {
        let x = f64::from(n % 64);
        let y = f64::from(n / 64);
        (cube(&[(x, x + 0.5), (y, y + 0.5)]), n)
    });
    let packed = RTree::new(unit_space(2), squares.clone());
    let mut grown = RTree::new(unit_space(2), []);
    for (cube, value) in squares.clone() {
        grown.insert(cube, value);
    }
    let mean =
        |tree: &RTree<u32>| squares.clone().map(|(cube, _)| tree.search(&cube, |_| ())).sum::<u64>() / 4096;
    // Four full levels of 8 that do not overlap.
    assert_eq!((packed.entries(), mean(&packed)), (4096 + 512 + 64 + 8, 32));
    assert!(mean(&grown) < 3 * 32, "{}", mean(&grown));
}
