//! Problems that are small enough to work by hand.

use cumulo_model::Stream;
use cumulo_model::outcome::Plot;
use cumulo_model::platform::DatacenterId;
use cumulo_sim::placement::{Layout, Placement, Placer, PlacerOptions, Request};
use serde_json::json;

use super::{Case, homes};

/// Datasets a to e, in megabytes.
fn five_datasets() -> Case {
    let sizes = [4, 2, 3, 1, 2].map(|size| size * 1_000_000);
    Case::new(&[7_000_000; 2], &sizes, &[&[0, 2], &[0, 2], &[1, 3], &[1, 4], &[2, 3]])
}

#[test]
fn bea_orders_and_cuts_five_datasets_as_worked_by_hand() {
    let placed = five_datasets().try_place(json!("bea"), true).unwrap();
    assert_eq!(homes(&placed), [0, 1, 0, 1, 1]);
    let matrix = |rows: [[u8; 5]; 5]| Plot::Matrix(rows.map(|row| row.map(f64::from).to_vec()).to_vec());
    let abcde = [[8, 0, 6, 0, 0], [0, 4, 0, 1, 2], [6, 0, 9, 1, 0], [0, 1, 1, 2, 0], [0, 2, 0, 0, 2]];
    let acdbe = [[8, 6, 0, 0, 0], [6, 9, 1, 0, 0], [0, 1, 2, 1, 0], [0, 0, 1, 4, 2], [0, 0, 0, 2, 2]];
    let plots: Vec<_> = placed.figures.into_iter().map(|figure| figure.plot).collect();
    assert_eq!(plots, [matrix(abcde), matrix(acdbe)]);
}

#[test]
fn local_takes_the_first_store_with_room_in_file_order() {
    assert_eq!(five_datasets().place("local"), [0, 0, 1, 0, 1]);
}

#[test]
fn a_dataset_follows_the_fixed_one_that_it_is_read_with() {
    let mut case = Case::new(&[10, 10, 10], &[1, 5, 1, 5], &[&[0, 1], &[2, 3]]);
    case.fixed = vec![Some(2), None, Some(1), None];
    for policy in ["yuan", "bea", "bea-pso", "anneal"] {
        assert_eq!(case.place(policy), [2, 2, 1, 1], "{policy}");
    }
}

#[test]
fn repair_evicts_smaller_datasets() {
    // The pairs fill each store to 6 of 9, so the 5 has to push a 3 aside.
    let case = Case::new(&[9, 9], &[3, 3, 3, 3, 5], &[&[0, 1], &[2, 3]]);
    let placed = case.try_place(json!("bea"), false).unwrap();
    let homes = homes(&placed);
    assert_eq!(homes.iter().filter(|&&home| home == homes[4]).count(), 2);
    assert_eq!((case.movement(&homes), placed.warnings.len()), (3.0, 0));
}

#[test]
fn a_stuck_policy_falls_back_to_best_fit_and_says_so() {
    // Whichever store the ring offers first, one of these two cases puts the 5 where only the 3s fit.
    let placed = [[5, 6], [6, 5]].map(|capacities| {
        Case::new(&capacities, &[3, 5, 3], &[]).try_place(json!("consistent-hash"), false).unwrap()
    });
    assert_eq!(placed.each_ref().map(homes), [[1, 0, 1], [0, 1, 0]]);
    let warnings: Vec<_> = placed.iter().flat_map(|placed| &placed.warnings).collect();
    assert!(matches!(warnings[..], [only] if only.contains("best fit")), "{warnings:?}");
}

#[test]
fn parameters_out_of_range_are_refused() {
    for (policy, name) in [
        (json!({"anneal": {"proposals": 0}}), "proposals"),
        (json!({"anneal": {"proposals": 4_000_000_000_u32}}), "proposals"),
        (json!({"bea-pso": {"particles": 0}}), "particles"),
        (json!({"bea-pso": {"rounds": 1_000_000}}), "rounds"),
        (json!({"consistent-hash": {"virtual_nodes": 0}}), "virtual_nodes"),
    ] {
        let problem = five_datasets().try_place(policy, false).unwrap_err();
        assert!(problem.message.contains(name), "{problem}");
    }
}

#[test]
fn a_policy_that_breaks_the_rules_is_caught() {
    #[derive(Clone)]
    struct Answer(Vec<u32>);
    impl Placement for Answer {
        fn place(&mut self, _: &Request, _: &mut Stream) -> Option<Layout> {
            Some(Layout { homes: self.0.iter().copied().map(DatacenterId).collect(), ..Layout::default() })
        }
    }
    let case = Case { fixed: vec![Some(0), None, None, None, None], ..five_datasets() };
    for (answer, words) in [
        (vec![0, 0, 0, 1, 1], "`d2` (3 MB) in a store that is too full"),
        (vec![1, 0, 1, 0, 0], "`d0` (4 MB) away from"),
        (vec![0, 1, 0, 1, 2], "does not exist"),
        (vec![0, 1], "placed 2 of 5"),
    ] {
        let options = PlacerOptions { seed: 1, details: false, free_intermediate: false };
        let mut placer = Placer::new(Box::new(Answer(answer)), options);
        let problem = placer.place(&case.platform(), &[case.submission()]).unwrap_err();
        assert!(problem.message.contains(words), "{problem}");
    }
}
