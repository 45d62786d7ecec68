//! Moves that can shorten or end a lease, which one task's move seldom does.

use std::collections::BTreeSet;

use cumulo_model::Stream;
use cumulo_model::platform::VmId;
use cumulo_sim::workflow::{Assignment, Plan, PlanView};

use super::moves::pick;

/// A plan in which a run of one VM's tasks has gone to another VM, perhaps in exchange for that one's tasks of the
/// same time. It is `None` if the move drawn is not allowed.
pub(super) fn draw(view: &PlanView, plan: &Plan, random: &mut Stream) -> Option<Plan> {
    let used = Vec::from_iter(BTreeSet::from_iter(plan.assignments.iter().map(|assignment| assignment.vm)));
    let from = pick(&used, random)?;
    let own: Vec<usize> =
        (0..plan.assignments.len()).filter(|&place| plan.assignments[place].vm == from).collect();
    let mut ends = [pick(&own, random)?, pick(&own, random)?];
    ends.sort_unstable();
    let span = match random.below(4) {
        0 => 0..=plan.assignments.len() - 1,
        1 => 0..=ends[0],
        2 => ends[1]..=plan.assignments.len() - 1,
        _ => ends[0]..=ends[1],
    };
    let to = if random.below(3) == 0 {
        unused_near(view, plan.assignments[own[0]], &used, random)?
    } else {
        pick(&used, random).filter(|&to| to != from)?
    };
    let exchanges = random.below(2) == 0;
    let mut plan = plan.clone();
    for Assignment { task, vm } in &mut plan.assignments[span] {
        if *vm == from || (exchanges && *vm == to) {
            *vm = if *vm == from { to } else { from };
            view.eligible(*task).binary_search(vm).ok()?;
        }
    }
    Some(plan)
}

/// A VM that the plan does not use, of a group at most two steps cheaper or one dearer than an assignment's own.
fn unused_near(view: &PlanView, assignment: Assignment, used: &[VmId], random: &mut Stream) -> Option<VmId> {
    let platform = view.platform();
    let mut groups = view.eligible_groups(assignment.task).to_vec();
    groups.sort_by_key(|&group| platform.groups()[group].price.0.to_bits());
    let own = groups.iter().position(|&group| group == platform.group_of(assignment.vm))?;
    let group = pick(&groups[own.saturating_sub(2)..groups.len().min(own + 2)], random)?;
    platform.members(group).iter().find(|vm| used.binary_search(vm).is_err())
}
