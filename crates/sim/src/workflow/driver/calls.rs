//! What the simulation's loop tells and asks the workflows' driver.

use cumulo_model::Time;
use cumulo_model::outcome::Outcome;
use cumulo_model::platform::VmId;
use cumulo_model::units::Duration;

use super::state::Phase;
use super::{News, Policies, WorkflowDriver};
use crate::workflow::Subject;
use crate::workflow::calendar::Calendar;
use crate::{
    Answer, BadAnswer, Cloud, Driver, Leasing, Notification, Question, Tag, Totals, WaitingRequests, Workload,
};

impl Driver for WorkflowDriver {
    fn workload(&self) -> Workload {
        Workload::Workflows
    }

    fn start(&mut self, cloud: &mut Cloud) {
        self.shared.can_lose_vms = cloud.vms_come_and_go();
        self.shared.has_other_work = self.workflows.len() > 1 || cloud.is_shared();
        if self.shared.has_other_work || cloud.is_elastic() {
            self.shared.calendar = Calendar::new(cloud);
        }
        self.shared.ready.lists_sizes = cloud.packs_memory();
        self.shared.unfinished_workflows = self.submitted().count();
        if let Policies::Asked(scheduler) = &self.shared.policies {
            self.shared.steering.is_heard = true;
            if scheduler.leases_vms() {
                let is_on_demand = |vm| cloud.leasing_of(vm) == Leasing::OnDemand;
                self.shared.steering.leased_by_scheduler =
                    cloud.platform().vms().iter().map(is_on_demand).collect();
            }
        }
        self.shared.scores.open_tabs(self.workflows.len() as u32, cloud);
        self.expect_arrivals(cloud);
    }

    fn notify(&mut self, notification: Notification, cloud: &mut Cloud) {
        let tag = match notification {
            Notification::Timer(tag)
            | Notification::WorkDone { tag, .. }
            | Notification::HoldLost { tag, .. }
            | Notification::TransferDone(tag, _)
            | Notification::TransferFailed(tag, _) => tag,
            Notification::VmOpened(vm) => return self.vm_opened(vm, cloud),
            Notification::VmClosing(vm) | Notification::VmCrashed(vm) => return self.vm_left(vm, cloud),
            Notification::VmReleased(vm) => return self.vm_released(vm, cloud),
        };
        let subject = Subject::of(tag);
        if subject == Subject::Start {
            return self.submit(tag.id, cloud);
        }
        if subject == Subject::Wake {
            self.shared.steering.idle_wakes += 1;
            return self.shared.steering.tell(News::Woken);
        }
        // A fetch for a relay's followers may outlast its workflow.
        if !self.workflows.is_alive(tag.id) {
            return;
        }
        let mut workflow = self.context(tag.id, cloud);
        match (notification, subject) {
            (Notification::WorkDone { hold, .. }, Subject::Task(task)) => workflow.finish_task(task, hold),
            (Notification::HoldLost { .. }, Subject::Task(task)) => workflow.lose_task(task),
            (Notification::TransferDone(_, transfer), Subject::Fetch(dataset)) => {
                workflow.fetched(dataset, transfer)
            }
            (Notification::TransferFailed(_, transfer), Subject::Fetch(dataset)) => {
                workflow.lose_fetch(dataset, transfer)
            }
            (Notification::TransferDone(..), Subject::Stored(dataset)) => workflow.stored(dataset),
            (Notification::TransferFailed(..), Subject::Stored(dataset)) => workflow.lose_upload(dataset),
            (_, Subject::Release(task)) => workflow.unblock(task, None),
            (_, Subject::Manager) => workflow.hand_over(),
            (_, Subject::Unhold(vm)) => workflow.unhold(vm),
            (_, Subject::Lease) => workflow.claim_due_vms(),
            (_, Subject::Turn(task)) => {
                workflow.offer(task);
            }
            (_, Subject::Appear(dataset)) => workflow.appear(dataset),
            _ => {}
        }
    }

    fn dispatch(&mut self, horizon: Time, cloud: &mut Cloud) -> Option<Time> {
        self.decide(horizon, cloud)
    }

    #[inline]
    fn review(&mut self, cloud: &mut Cloud) -> bool {
        let has_news = (cloud.take_route_news() && self.reroute_fetches(cloud))
            || (self.shared.plans_can_change() && self.review_vms(cloud))
            || (self.shared.steering.is_heard && self.tell_dealt(cloud));
        self.shared.vms.tell_of_needs(cloud);
        has_news
    }

    fn question<'a>(&'a self, cloud: &'a Cloud) -> Option<Question<'a>> {
        let Policies::Outside(exchange) = &self.shared.policies else { return None };
        exchange.asked()?;
        let (queued, shape) = self.shared.ready.top()?;
        let (task, free) = self.ready_tasks(cloud).view(queued, shape);
        Some(Question::Task(task, free))
    }

    fn answer(&mut self, answer: Answer, cloud: &Cloud) -> Result<(), BadAnswer> {
        let Some(Question::Task(_, free)) = self.question(cloud) else { return Err(BadAnswer::NotAsked) };
        let may_take = |position: usize, vm| {
            let ready = self.ready_tasks(cloud).first(position.saturating_add(1));
            ready.get(position).is_some_and(|(_, free)| free.contains(vm))
        };
        let chosen = match answer {
            Answer::Vm(vm) if free.contains(vm) => Some((0, vm)),
            Answer::Task(position, vm) if may_take(position, vm) => Some((position, vm)),
            Answer::Vm(_) | Answer::Task(..) => return Err(BadAnswer::NotFree),
            Answer::Wait => None,
            _ => return Err(BadAnswer::WrongKind),
        };
        if let Policies::Outside(exchange) = &mut self.shared.policies {
            exchange.answer(chosen);
        }
        Ok(())
    }

    fn add_totals(&self, now: Time, totals: &mut Totals) {
        totals.tasks_completed += self.shared.tally.completed;
        totals.workflow_seconds += self.shared.tally.turnaround;
        for &id in &self.shared.under_way {
            totals.workflow_seconds +=
                Duration::between(self.workflows[id].prepared.submission.start, now).seconds();
            for task in self.workflows[id].state.tasks.iter() {
                totals.lost += u64::from(task.phase == Phase::Failed && !task.has_finished);
                totals.waiting += u64::from(task.phase == Phase::Ready);
            }
        }
    }

    fn failure(&self) -> Option<String> {
        let of_scheduler =
            if let Policies::Asked(scheduler) = &self.shared.policies { scheduler.failure() } else { None };
        of_scheduler.or_else(|| self.shared.placer.failure())
    }

    fn is_done(&self) -> bool {
        self.shared.unfinished_workflows == 0
    }

    fn waiting(&self, demand: &mut dyn FnMut(WaitingRequests)) {
        let vms = self.shared.vms.count();
        for shape in 0..self.shared.ready.shapes().len() as u32 {
            self.waiting_in(vms + shape, demand);
        }
        self.shared.vms.demands(0..vms, demand);
    }

    /// The tasks planned for each VM are a queue, and after those each shape is one.
    fn drain_changed_queues(&mut self, changed: &mut dyn FnMut(u32)) {
        let vms = self.shared.vms.count();
        self.shared.vms.changed.drain(&mut *changed);
        self.shared.ready.changed.drain(|shape| changed(vms + shape));
    }

    fn waiting_in(&self, queue: u32, demand: &mut dyn FnMut(WaitingRequests)) {
        let shared = &self.shared;
        match queue.checked_sub(shared.vms.count()) {
            Some(shape) => shared.ready.demands(shape as usize, &shared.steering.leased_by_scheduler, demand),
            None => shared.vms.demands(queue..queue + 1, demand),
        }
    }

    fn vms_of_queue(&self, queue: u32) -> Vec<VmId> {
        match queue.checked_sub(self.shared.vms.count()) {
            Some(shape) => self.shared.ready.shape(shape as usize).set.vms.clone(),
            None => vec![VmId(queue)],
        }
    }

    fn keeps(&self, vm: VmId) -> bool {
        self.shared.vms.is_needed(vm) || self.shared.steering.kept.contains(&vm)
    }

    fn describe(&self, tag: Tag) -> String {
        let prepared = &self.workflows[tag.id].prepared;
        match Subject::of(tag) {
            Subject::Task(task) | Subject::Release(task) | Subject::Turn(task) => {
                prepared.dag().task_names()[task].to_owned()
            }
            Subject::Fetch(dataset) | Subject::Stored(dataset) | Subject::Appear(dataset) => {
                prepared.dag().dataset_names()[dataset].to_owned()
            }
            Subject::Start | Subject::Lease | Subject::Unhold(_) | Subject::Wake | Subject::Manager => {
                prepared.submission.name.clone()
            }
        }
    }

    fn source(&self, tag: Tag) -> String {
        self.workflows[tag.id].prepared.submission.name.clone()
    }

    fn finish(&mut self, cloud: &Cloud, outcome: &mut Outcome) {
        self.report(cloud, outcome);
    }
}
