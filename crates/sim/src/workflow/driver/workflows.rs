//! The workflows of a run. Only those that are alive take memory, where nothing needs the others.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use cumulo_model::platform::{Platform, VmId};
use cumulo_model::units::Bytes;
use cumulo_model::workflow::{DatasetId, MAX_LIVE_TASKS, Submission, Submissions};
use cumulo_model::{Problem, Time, interrupt};

use super::state::WorkflowState;
use crate::Cloud;
use crate::placement::{InitialPlacement, Placer, Room};
use crate::workflow::eligibility::{Eligibility, by_size};
use crate::workflow::prepared::{PreparedWorkflow, check_deliveries};
use crate::workflow::replicas;
use crate::workflow::vm_sets::VmSets;

#[derive(Clone, Debug)]
pub(super) struct LiveWorkflow {
    pub prepared: Arc<PreparedWorkflow>,
    pub state: WorkflowState,
}

#[derive(Clone, Debug)]
struct Entry {
    start: Time,
    tasks: u32,
    /// There is none before it is drawn, or once it is freed.
    live: Option<Box<LiveWorkflow>>,
}

impl Entry {
    fn of(prepared: Arc<PreparedWorkflow>) -> Entry {
        let start = prepared.submission.start;
        let tasks = prepared.eligible.len() as u32;
        Entry {
            start,
            tasks,
            live: Some(Box::new(LiveWorkflow { prepared, state: WorkflowState::default() })),
        }
    }
}

/// What turns submissions into workflows that can run.
pub(super) struct Preparer<'a> {
    pub platform: &'a Platform,
    pub resident_memory: &'a BTreeMap<VmId, Bytes>,
    pub placer: &'a mut Placer,
    pub sets: &'a mut VmSets,
}

impl Preparer<'_> {
    /// Places their initial data together, and refuses work that can be proved impossible.
    pub fn prepare(
        &mut self,
        submissions: &[Submission],
    ) -> Result<(Vec<Arc<PreparedWorkflow>>, InitialPlacement), Problem> {
        let by_size = |submission| by_size(submission, self.platform, self.resident_memory, self.sets);
        let sized = submissions.iter().map(by_size).collect::<Result<Vec<_>, _>>()?;
        check_deliveries(submissions, self.platform)?;
        let initial = self.placer.place(self.platform, submissions)?;
        let mut prepared_workflows = Vec::with_capacity(submissions.len());
        for (position, (submission, sized)) in submissions.iter().zip(sized).enumerate() {
            let added = initial.replicas.range((position, DatasetId(0))..(position + 1, DatasetId(0)));
            prepared_workflows.push(Arc::new(Eligibility::prepared(
                submission.clone(),
                sized,
                &initial.homes[position],
                replicas::gather(&submission.workflow, added.map(|(key, stores)| (key.1, stores))),
                self.platform,
                self.sets,
            )?));
        }
        Ok((prepared_workflows, initial))
    }

    fn prepare_one(&mut self, submission: Submission) -> Result<Arc<PreparedWorkflow>, Problem> {
        Ok(self.prepare(&[submission])?.0.remove(0))
    }
}

/// Workflows are known by their position. Only one that is alive may be indexed.
#[derive(Clone, Debug)]
pub(super) struct Workflows {
    entries: Vec<Entry>,
    /// If they are drawn on arrival, what draws them, and the room that their initial data takes from time 0.
    undrawn: Option<(Arc<Submissions>, Room)>,
    /// Whether a workflow that has ended is kept for the rehearsal that it is.
    is_rehearsal: bool,
    /// The tasks of those that have been drawn on arrival, and not freed.
    live_tasks: usize,
}

impl Workflows {
    pub fn drawn(prepared_workflows: Vec<Arc<PreparedWorkflow>>) -> Workflows {
        Workflows {
            entries: prepared_workflows.into_iter().map(Entry::of).collect(),
            undrawn: None,
            is_rehearsal: false,
            live_tasks: 0,
        }
    }

    pub fn rehearsed(prepared: Arc<PreparedWorkflow>) -> Workflows {
        Workflows { is_rehearsal: true, ..Workflows::drawn(vec![prepared]) }
    }

    /// Draws each workflow once to check it and to count its initial data, and keeps none. That gives what placing
    /// them all together would only if any store could hold all data; otherwise it gives `None`.
    pub fn undrawn(
        submissions: &Arc<Submissions>,
        preparer: &mut Preparer,
    ) -> Result<Option<Workflows>, Problem> {
        let stores = preparer.platform.datacenters();
        let smallest = stores.iter().map(|store| store.storage).min().unwrap_or_default();
        let mut initial = Room::filled(stores.len(), Bytes::ZERO);
        let mut all_data = Bytes::ZERO;
        let mut entries = Vec::with_capacity(submissions.len());
        for position in 0..submissions.len() {
            interrupt::poll();
            let prepared = preparer.prepare_one(submissions.draw(position)?)?;
            all_data += prepared.submission.workflow.datasets.iter().map(|dataset| dataset.size).sum();
            if all_data > smallest {
                return Ok(None);
            }
            if !submissions.clients().is_untaken(position) {
                for (dataset, store) in prepared.initial_stores() {
                    initial[store] += prepared.size(dataset);
                }
            }
            entries.push(Entry { live: None, ..Entry::of(prepared) });
        }
        let undrawn = Some((Arc::clone(submissions), initial));
        Ok(Some(Workflows { entries, undrawn, is_rehearsal: false, live_tasks: 0 }))
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn start(&self, id: u32) -> Time {
        self.entries[id as usize].start
    }

    pub fn tasks(&self, id: u32) -> u64 {
        self.entries[id as usize].tasks.into()
    }

    /// What each store holds from time 0 for the workflows that have yet to be drawn.
    pub fn undrawn_data(&self) -> Option<&Room> {
        self.undrawn.as_ref().map(|undrawn| &undrawn.1)
    }

    #[inline]
    pub fn is_alive(&self, id: u32) -> bool {
        self.entries[id as usize].live.is_some()
    }

    /// A workflow that is alive, whatever its number.
    pub fn get(&self, id: u32) -> Option<&LiveWorkflow> {
        self.entries.get(id as usize)?.live.as_deref()
    }

    pub fn alive(&self) -> impl Iterator<Item = &LiveWorkflow> + Clone {
        self.entries.iter().filter_map(|entry| entry.live.as_deref())
    }

    /// Brings a workflow to life, unless it has been drawn already.
    pub fn draw(&mut self, id: u32, mut preparer: Preparer) -> Result<(), Problem> {
        if let Some((submissions, _)) = &self.undrawn {
            let submission = submissions.draw(id as usize)?;
            self.live_tasks += submission.workflow.tasks.len();
            if self.live_tasks > MAX_LIVE_TASKS {
                let name = &submission.name;
                let message = format!(
                    "`{name}` takes the unfinished workflows over the limit of {MAX_LIVE_TASKS} tasks"
                );
                return Err(Problem::at(submission.path, message)
                    .help("they arrive faster than they end: add VMs, or lower the rate"));
            }
            self.entries[id as usize] = Entry::of(preparer.prepare_one(submission)?);
        }
        Ok(())
    }

    /// Frees a workflow that has ended, unless tables or the record's labels will ask about it.
    pub fn free(&mut self, id: u32, cloud: &Cloud) {
        if !(self.is_rehearsal || cloud.wants_details() || cloud.is_recording()) {
            self.entries[id as usize].live = None;
            self.live_tasks = self.live_tasks.saturating_sub(self.entries[id as usize].tasks as usize);
        }
    }
}

impl Index<u32> for Workflows {
    type Output = LiveWorkflow;

    #[inline]
    fn index(&self, id: u32) -> &LiveWorkflow {
        self.entries[id as usize].live.as_ref().expect("the workflow is alive")
    }
}

impl IndexMut<u32> for Workflows {
    #[inline]
    fn index_mut(&mut self, id: u32) -> &mut LiveWorkflow {
        self.entries[id as usize].live.as_mut().expect("the workflow is alive")
    }
}
