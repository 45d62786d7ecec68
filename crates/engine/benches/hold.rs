//! The hold model: with a fixed number of events pending, take the next and add one after an exponential
//! delay. Prints the nanoseconds a step of our queue and of `simcore`'s, and exits 1 unless ours is twice as
//! fast.

use std::cell::RefCell;
use std::hint::black_box;
use std::process::ExitCode;
use std::rc::Rc;
use std::time::Instant;

use cumulo_engine::{EventQueue, Stream, Time};
use simcore::{Event, EventHandler, Simulation, SimulationContext};

const STEPS: usize = 500_000;
const ROUNDS: usize = 9;
const TARGET: f64 = 2.0;

#[derive(Clone, serde::Serialize)]
struct Hold(u64);

/// Both sides read the same delays, in seconds, from a table, so that neither is timed on its generator.
fn ours(pending: usize, delays: &[f64]) -> f64 {
    let mut delays = delays.iter().map(|seconds| (seconds * 1e9) as u64);
    let mut queue = EventQueue::default();
    for (number, delay) in (0..pending as u64).zip(&mut delays) {
        queue.push(Time::from_nanos(delay), Hold(number));
    }
    let began = Instant::now();
    for delay in delays {
        let (now, Hold(number)) = queue.pop().expect("events are pending");
        queue.push(now.plus_nanos(delay), Hold(black_box(number)));
    }
    began.elapsed().as_secs_f64()
}

struct Holder {
    context: SimulationContext,
    delays: std::vec::IntoIter<f64>,
}

impl Holder {
    fn hold(&mut self, number: u64) {
        self.context.emit_self(Hold(number), self.delays.next().expect("there is a delay for each step"));
    }
}

impl EventHandler for Holder {
    fn on(&mut self, event: Event) {
        let Hold(number) = event.data.downcast_ref().expect("every event is a hold");
        self.hold(black_box(*number));
    }
}

fn theirs(pending: usize, delays: Vec<f64>) -> f64 {
    let mut simulation = Simulation::new(1);
    let mut holder = Holder { context: simulation.create_context("holder"), delays: delays.into_iter() };
    for number in 0..pending as u64 {
        holder.hold(number);
    }
    simulation.add_handler("holder", Rc::new(RefCell::new(holder)));
    let began = Instant::now();
    simulation.steps(STEPS as u64);
    began.elapsed().as_secs_f64()
}

/// The best round is the one least disturbed by other processes.
fn best_nanos_a_step(seconds: Vec<f64>) -> f64 {
    seconds.into_iter().fold(f64::INFINITY, f64::min) * 1e9 / STEPS as f64
}

fn main() -> ExitCode {
    let mut missed = false;
    for pending in [1_000, 100_000] {
        let mut random = Stream::new(1, "hold");
        let delays: Vec<f64> = (0..pending + STEPS).map(|_| random.exponential()).collect();
        let rounds = (0..ROUNDS).map(|_| (ours(pending, &delays), theirs(pending, delays.clone())));
        let [ours, theirs] = <[Vec<f64>; 2]>::from(rounds.unzip()).map(best_nanos_a_step);
        let met = theirs / ours >= TARGET;
        println!(
            "hold model, {pending:>6} pending: simcore {theirs:5.1} ns, Cumulo {ours:5.1} ns a step: \
             {:.2} times as fast, at least {TARGET}  {}",
            theirs / ours,
            if met { "ok" } else { "MISSED" }
        );
        missed |= !met;
    }
    ExitCode::from(u8::from(missed))
}
