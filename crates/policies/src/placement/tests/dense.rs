//! A naive twin of `bea` and `yuan`: full matrices, every gap tried, every sum taken afresh.

use std::cmp::Reverse;
use std::ops::Range;

use super::Case;
use crate::placement::bea::Method;

/// The datasets of an item, and its site if it is a group.
type Item = (Vec<usize>, Option<usize>);

fn items(case: &Case) -> Vec<Item> {
    let with = |site| (0..case.sizes.len()).filter(move |&dataset| case.fixed[dataset] == site);
    let groups = (0..case.capacities.len()).map(|site| (with(Some(site)).collect::<Vec<_>>(), Some(site)));
    with(None)
        .map(|dataset| (vec![dataset], None))
        .chain(groups.filter(|group| !group.0.is_empty()))
        .collect()
}

fn correlation(case: &Case, items: &[Item], method: Method) -> Vec<Vec<i128>> {
    let entry = |a: &Item, b: &Item| {
        let reads = |inputs: &[usize], item: &Item| item.0.iter().any(|dataset| inputs.contains(dataset));
        let shared = case.tasks.iter().filter(|inputs| reads(inputs, a) && reads(inputs, b)).count() as i128;
        let size = [a, b].iter().filter(|item| item.1.is_none()).map(|item| case.sizes[item.0[0]]).min();
        if method == Method::Yuan { shared } else { shared * i128::from(size.unwrap_or(0)) }
    };
    let mut matrix: Vec<Vec<_>> = items.iter().map(|a| items.iter().map(|b| entry(a, b)).collect()).collect();
    for (at, row) in matrix.iter_mut().enumerate() {
        if method == Method::Zhao && items[at].1.is_some() {
            row[at] = row.iter().copied().max().unwrap_or(0);
        }
    }
    matrix
}

fn order(matrix: &[Vec<i128>]) -> Vec<usize> {
    let all = 0..matrix.len();
    let bonds_of = |x: usize| all.clone().map(|y| matrix.iter().map(|row| row[x] * row[y]).sum()).collect();
    let bonds: Vec<Vec<i128>> = all.clone().map(bonds_of).collect();
    let bond = |x: Option<&usize>, y: Option<&usize>| x.zip(y).map_or(0, |(&x, &y)| bonds[x][y]);
    let mut order: Vec<usize> = Vec::new();
    while let Some(next) = (all.clone().filter(|item| !order.contains(item)))
        .max_by_key(|&item| (order.iter().map(|&placed| bonds[item][placed]).max(), Reverse(item)))
    {
        let gap = (0..=order.len()).max_by_key(|&gap| {
            let left = order[..gap].last();
            let right = order.get(gap);
            (bond(left, Some(&next)) + bond(Some(&next), right) - bond(left, right), Reverse(right))
        });
        order.insert(gap.expect("there is a tail"), next);
    }
    order
}

fn cut(matrix: &[Vec<i128>], segment: &[usize], method: Method) -> usize {
    let sum = |rows: &[usize], columns: &[usize]| {
        rows.iter().flat_map(|&row| columns.iter().map(move |&column| matrix[row][column])).sum::<i128>()
            as f64
    };
    let score = |&at: &usize| {
        let (left, right) = segment.split_at(at);
        let a = sum(left, left);
        let b = sum(right, right);
        let x = sum(left, right);
        let part = |within: f64| if within + x == 0.0 { 1.0 } else { within / (within + x) };
        let measure = if method == Method::Yuan { a * b - x * x } else { part(a) * part(b) };
        (measure, Reverse((2 * at).abs_diff(segment.len())), Reverse(at))
    };
    (1..segment.len()).max_by(|a, b| score(a).partial_cmp(&score(b)).expect("no NaN")).expect("two items")
}

/// The home of each dataset, or `None` if repair gets stuck.
pub(super) fn place(case: &Case, method: Method) -> Option<Vec<usize>> {
    let items = items(case);
    let matrix = correlation(case, &items, method);
    let order = order(&matrix);
    let flexible = |at: usize| Some(&items[order[at]]).filter(|item| item.1.is_none()).map(|item| item.0[0]);
    let bytes =
        |segment: &Range<usize>| segment.clone().filter_map(flexible).map(|d| case.sizes[d]).sum::<u64>();
    let free = |homes: &[Option<usize>], site: usize| {
        let held = homes.iter().zip(&case.sizes).filter(|(home, _)| **home == Some(site));
        case.capacities[site] - held.map(|(_, size)| size).sum::<u64>()
    };
    let mut homes = case.fixed.clone();
    let mut queue: Vec<_> = std::iter::once(0..order.len()).collect();
    while let Some(segment) = queue.pop() {
        let groups: Vec<usize> = segment.clone().filter_map(|at| items[order[at]].1).collect();
        let mut sites: Vec<usize> = (0..case.capacities.len()).collect();
        let allowed = sites.iter().copied().filter(|&site| groups.is_empty() || groups == [site]);
        let fit = allowed.filter(|&site| bytes(&segment) <= free(&homes, site));
        if let Some(site) = fit.min_by_key(|&site| free(&homes, site)) {
            for dataset in segment.filter_map(flexible) {
                homes[dataset] = Some(site);
            }
        } else if segment.len() > 1 {
            let middle = segment.start + cut(&matrix, &order[segment.clone()], method);
            queue.extend([segment.start..middle, middle..segment.end]);
        } else {
            let size = bytes(&segment);
            sites.sort_by_key(|&site| Reverse(free(&homes, site)));
            let smaller = |site| -> Vec<Range<usize>> {
                let there =
                    (0..order.len()).filter(|&at| flexible(at).is_some_and(|d| homes[d] == Some(site)));
                there.map(|at| at..at + 1).filter(|item| bytes(item) < size).collect()
            };
            let site = *sites
                .iter()
                .find(|&&s| free(&homes, s) + smaller(s).iter().map(bytes).sum::<u64>() >= size)?;
            let mut victims = smaller(site);
            victims.sort_by_key(bytes);
            for victim in victims {
                if free(&homes, site) < size {
                    homes[flexible(victim.start)?] = None;
                    queue.push(victim);
                }
            }
            homes[flexible(segment.start)?] = Some(site);
        }
        queue.sort_by_key(|segment| (bytes(segment), Reverse(segment.start)));
    }
    homes.into_iter().collect()
}
