//! A large workflow that meets many crashes is planned a window at a time, so that a crash costs the same whatever its size.

use cumulo_model::Time;
use cumulo_model::platform::VmId;
use cumulo_model::units::Duration;
use cumulo_model::workflow::{DatasetId, TaskId};
use rustc_hash::FxHashMap;

use super::WorkflowContext;
use super::state::Phase;
use crate::Leasing;
use crate::workflow::Repair;
use crate::workflow::calendar::Booking;

/// So many crashes are each met with a plan of all that is left.
const CRASHES_PLANNED_WHOLE: u32 = 8;

/// A window has this many tasks for each slot on offer, and at least [`LEAST_TASKS`].
const TASKS_PER_SLOT: usize = 8;
const LEAST_TASKS: usize = 512;

/// The tasks in it are those that the workflow has [touched](super::recovery::Touched).
#[derive(Clone, Debug)]
pub(super) struct Window {
    /// The others, by their starts in the last whole plan, the last first.
    beyond: Vec<TaskId>,
    /// The slots that this plan had on offer.
    slots: usize,
    /// How many tasks it is filled to.
    size: usize,
    /// How many more tasks start before the window moves on.
    starts_left: usize,
    /// While it moves on, the VM of each ready task that has begun to fetch.
    pub kept: FxHashMap<TaskId, VmId>,
}

fn size_for(slots: usize) -> usize {
    (TASKS_PER_SLOT * slots).max(LEAST_TASKS)
}

/// The most of the ascending `starts` that fall within any `span` of time.
fn most_within(starts: &[(Time, TaskId)], span: Duration) -> usize {
    let from = |first: usize| starts[first..].partition_point(|&(start, _)| start < starts[first].0 + span);
    (0..starts.len()).map(from).max().unwrap_or(0)
}

impl WorkflowContext<'_> {
    /// The tasks that a plan may concern, ascending.
    pub(super) fn tasks_in_window(&self) -> Vec<TaskId> {
        if self.state.plan.window.is_none() {
            return self.state.tasks.ids().collect();
        }
        let mut tasks = self.state.touched.tasks.clone();
        tasks.sort_unstable();
        tasks.dedup();
        tasks
    }

    fn slots_on_offer(&self) -> usize {
        let platform = self.cloud.platform();
        let availability = self.shared.calendar.availability(self.cloud, self.prepared);
        let vms =
            platform.vms().iter().filter(|&vm| availability.is_on_offer(vm) && self.prepared.can_use(vm));
        vms.map(|vm| platform.vm(vm).plannable_slots() as usize).sum()
    }

    /// Whether a plan of so many tasks should give way to a window. A limit on time or money, and a colocation set,
    /// can be kept only by a plan of the whole. A task that the plan leaves out would have no place in the order.
    pub(super) fn wants_window(&self, planned: usize) -> bool {
        self.state.plan.crashes > CRASHES_PLANNED_WHOLE
            && self.state.plan.window.is_none()
            && !self.state.plan.stays_whole
            && !self.may_clog_window()
            && self.prepared.colocation_sets.is_empty()
            && self.shared.policies.repair(&self.prepared.submission) == Repair::Hasten
            && planned > 2 * size_for(self.slots_on_offer())
            && planned == self.state.tasks.iter().filter(|task| task.is_waiting()).count()
    }

    /// Whether some tasks could be held up for long while others could run. They would fill a window, and keep those out.
    fn may_clog_window(&self) -> bool {
        let vms_may_lag = self.cloud.vms_can_slow()
            || self.shared.has_other_work
            || self.cloud.platform().hosts().count > 0;
        self.cloud.routes_can_fail() || (vms_may_lag && !self.prepared.has_one_class())
    }

    /// If the window is to move on, notes the ready tasks that should keep their VMs. Otherwise each move would have
    /// them fetch again. To hold more tasks, or to hold them after a crash, would leave VMs idle.
    pub(super) fn keep_fetching_tasks(&mut self) {
        let Some(window) = self.state.plan.window.as_mut().filter(|window| window.starts_left == 0) else {
            return;
        };
        let stays =
            |&vm: &VmId| self.cloud.vm(vm).is_open() && self.cloud.leasing_of(vm) != Leasing::Timetabled;
        for &task in &self.state.touched.tasks {
            let state = &self.state.tasks[task];
            if state.phase == Phase::Ready && state.fetching && !self.prepared.dag().inputs(task).is_empty() {
                window.kept.extend(state.vm.filter(stays).map(|vm| (task, vm)));
            }
        }
    }

    /// How long before a task's start a plan may have to act: to fetch its inputs, or to boot a VM.
    pub(super) fn longest_lead(&self, bookings: &[Booking]) -> Duration {
        let platform = self.cloud.platform();
        let is_on_demand = |vm| self.cloud.leasing_of(vm) == Leasing::OnDemand && self.prepared.can_use(vm);
        let boots = platform.vms().iter().filter(|&vm| is_on_demand(vm)).map(|vm| platform.vm(vm).boot);
        let leads = bookings.iter().map(|booking| Duration::between(booking.lease_from, booking.start));
        leads.chain(boots).max().unwrap_or_default()
    }

    /// Puts the tasks of a whole plan, each after its parents and with its start, beyond an empty window, unless
    /// they are too few. Returns whether it has.
    ///
    /// Half of the window spans the `lead`. In a shorter one no VM is worth its boot, and long fetches set out late.
    pub(super) fn open_window(&mut self, mut starts: Vec<(Time, TaskId)>, lead: Duration) -> bool {
        starts.sort_by_key(|&(start, _)| start);
        let slots = self.slots_on_offer();
        let size = size_for(slots).max(most_within(&starts, lead + lead));
        if starts.len() <= 2 * size {
            return false;
        }
        let tasks = &mut self.state.tasks;
        // A later fault may spare a task its second run, so recovery must keep it in sight.
        let first_runs =
            starts.into_iter().rev().map(|(_, task)| task).filter(|&task| !tasks[task].has_finished);
        let beyond: Vec<TaskId> = first_runs.collect();
        for &task in &beyond {
            tasks[task].is_beyond_window = true;
        }
        let is_within = |&task: &TaskId| !(tasks[task].is_beyond_window || tasks[task].phase == Phase::Done);
        self.state.touched.tasks = tasks.ids().filter(is_within).collect();
        self.state.plan.window =
            Some(Window { beyond, slots, size, starts_left: 0, kept: FxHashMap::default() });
        true
    }

    /// Ends a window that holds all that is left, or whose order was made for far fewer slots than there are now.
    ///
    /// It ends for good if a task beyond it has lost one of the `changed` datasets. A whole plan sends each output
    /// to its readers at once, and without those copies the work that must be done again can grow without end.
    pub(super) fn review_window(&mut self, changed: &[DatasetId]) {
        let Some(window) = &self.state.plan.window else { return };
        let lost = changed.iter().filter(|&&dataset| self.is_lost(dataset));
        let mut readers = lost.flat_map(|&dataset| self.prepared.dag().readers(dataset));
        self.state.plan.stays_whole = readers.any(|&reader| self.state.tasks[reader].is_beyond_window);
        if self.state.plan.stays_whole
            || window.beyond.is_empty()
            || 4 * self.slots_on_offer() > 5 * window.slots
        {
            for task in self.state.plan.window.take().into_iter().flat_map(|window| window.beyond) {
                self.state.tasks[task].is_beyond_window = false;
            }
        }
    }

    /// Fills the window, if there is one. Tasks that no VM on offer can run take no room in it.
    pub(super) fn move_window_on(&mut self) {
        let Some(size) = self.state.plan.window.as_ref().map(|window| window.size) else { return };
        let has_vms = self.slots_on_offer() > 0;
        let mut admitted = 0;
        loop {
            let plannable = self.plannable().len();
            // Without any VM, one task that asks for a VM is enough.
            let is_free =
                |&task: &TaskId| self.state.tasks[task].is_waiting() && self.state.tasks[task].blockers == 0;
            let is_full = plannable >= size || (!has_vms && self.state.touched.tasks.iter().any(is_free));
            let Some(window) = &mut self.state.plan.window else { return };
            if is_full || window.beyond.is_empty() {
                window.starts_left = plannable.div_ceil(2);
                return;
            }
            let count = (size - plannable).max(admitted);
            for task in window.beyond.drain(window.beyond.len().saturating_sub(count)..) {
                self.state.tasks[task].is_beyond_window = false;
                self.state.touched.tasks.push(task);
            }
            admitted += count;
        }
    }

    /// A planned task has its slots. Once half of the window has, it moves on.
    #[inline]
    pub(super) fn count_start_in_window(&mut self) {
        let Some(window) = &mut self.state.plan.window else { return };
        window.starts_left = window.starts_left.saturating_sub(1);
        if window.starts_left == 0 && !window.beyond.is_empty() {
            self.call_for_recovery();
        }
    }
}
