//! Replays and calibrations, as JSON, for a terminal and as files.

use std::collections::{BTreeMap, BTreeSet};

use cumulo_formats::scenario::{Calibration, Term};
use cumulo_lab::calibration::{Errors, Fit, Replay, Replayed};
use cumulo_model::Problem;
use cumulo_model::units::{Duration, percent, significant};
use serde_json::{Value, json};

use crate::Contents;
use crate::chart::{Canvas, Chart, Join, NARROW, Plane, Point, Scale, Trace};
use crate::document::{self, Block, TextTable};
use crate::units::{counted, signed};

/// What `cumulo replay --json` prints.
pub fn replay_json(replay: &Replay) -> Value {
    let row = |replayed: &Replayed| {
        let run = &replayed.run;
        let cores = if run.cores.fract() == 0.0 { json!(run.cores as u64) } else { json!(run.cores) };
        let mut row = json!({
            "file": run.file.to_string_lossy(),
            "tasks": run.tasks,
            "cores": cores,
            "recorded_s": run.makespan.seconds(),
            "simulated_s": replayed.simulated,
            "error_share": replayed.error(),
        });
        if let Some((low, high)) = replay.interval(replayed) {
            row["low_s"] = json!(low);
            row["high_s"] = json!(high);
        }
        row
    };
    let errors = replay.errors();
    let mut summary = errors_json(errors);
    summary["runs"] = json!(replay.runs.len());
    summary["bias_share"] = json!(errors.bias);
    json!({"runs": replay.runs.iter().map(row).collect::<Value>(), "summary": summary, "warnings": replay.warnings()})
}

fn errors_json(errors: Errors) -> Value {
    json!({"median_error_share": errors.median, "p90_error_share": errors.p90})
}

/// What `cumulo calibrate --json` prints.
pub fn fit_json(fit: &Fit) -> Value {
    let Calibration { overhead, dispatch, bandwidth, interval_factor, unidentified } = &fit.calibration;
    let mut all = json!({
        "parameters": {"overhead_s": overhead.seconds(), "dispatch_per_s": dispatch.0, "bandwidth_bytes_per_s": bandwidth.0},
        "objective": fit.objective,
        "runs": fit.runs,
        "groups": fit.groups,
        "evaluations": fit.evaluations,
        "fitted": errors_json(fit.fitted),
        "unidentified": unidentified.iter().map(|term| term.name()).collect::<Value>(),
        "warnings": fit.warnings,
    });
    if let Some((errors, factor)) = fit.cross_validated.zip(*interval_factor) {
        all["cross_validated"] = errors_json(errors);
        all["interval_factor"] = json!(factor);
    }
    all
}

fn in_words(errors: Errors) -> String {
    format!("{} at the median and {} at the 90th percentile", percent(errors.median), percent(errors.p90))
}

fn terms(calibration: &Calibration) -> Vec<(String, String)> {
    let values = [
        calibration.overhead.to_string(),
        calibration.dispatch.to_string(),
        calibration.bandwidth.to_string(),
    ];
    let line = |(term, value): (Term, String)| {
        let value = if calibration.text_of(term) == "unlimited" { "unlimited".to_owned() } else { value };
        let doubt = if calibration.unidentified.contains(&term) { " (not identified)" } else { "" };
        (term.name().to_owned(), value + doubt)
    };
    Term::ALL.into_iter().zip(values).map(line).collect()
}

/// A fit for a terminal.
pub fn fit_text(fit: &Fit) -> String {
    let mut facts = terms(&fit.calibration);
    facts.push(("runs".to_owned(), format!("{} in {}", fit.runs, counted(fit.groups, "group"))));
    facts.push(("fitted error".to_owned(), in_words(fit.fitted)));
    facts.extend(fit.cross_validated.map(|errors| ("cross-validated".to_owned(), in_words(errors))));
    let interval =
        |factor| ("interval".to_owned(), format!("a factor of {} either way", significant(factor, 3)));
    facts.extend(fit.calibration.interval_factor.map(interval));
    document::terminal(&[Block::Facts(facts)])
}

fn verdict(replay: &Replay) -> Block {
    let errors = replay.errors();
    let mut text = format!(
        "Over {}, the simulated makespan is off by {}. The median error with its sign is {}.",
        counted(replay.runs.len(), "run"),
        in_words(errors),
        signed(errors.bias, percent)
    );
    let is_held = |replayed: &&Replayed| {
        replay
            .interval(replayed)
            .is_some_and(|(low, high)| (low..=high).contains(&replayed.run.makespan.seconds()))
    };
    match &replay.calibration {
        None => text += " There is no calibration: `cumulo calibrate` fits one.",
        Some(Calibration { interval_factor: None, .. }) => {}
        Some(_) => {
            text += &format!(" The interval holds {} of them.", replay.runs.iter().filter(is_held).count())
        }
    }
    Block::Paragraph(text)
}

fn table(replay: &Replay) -> Block {
    // Every Nextflow run may have a `trace.txt`, and then only the paths tell them apart.
    let names: BTreeSet<&String> = replay.runs.iter().map(|replayed| &replayed.run.name).collect();
    let seconds = |seconds: f64| significant(seconds, 4);
    let row = |replayed: &Replayed| {
        let run = &replayed.run;
        let interval =
            replay.interval(replayed).map(|(low, high)| format!("{} to {}", seconds(low), seconds(high)));
        vec![
            if names.len() == replay.runs.len() { run.name.clone() } else { run.file.display().to_string() },
            run.tasks.to_string(),
            run.cores.to_string(),
            seconds(run.makespan.seconds()),
            seconds(replayed.simulated),
            signed(replayed.error(), percent),
            interval.unwrap_or_default(),
        ]
    };
    let numbers = ["tasks", "cores", "recorded (s)", "simulated (s)", "error", "interval (s)"];
    Block::Table(TextTable::new([&["run"], &numbers, &[]], replay.runs.iter().map(row)))
}

/// A replay for a terminal.
pub fn replay_text(replay: &Replay) -> String {
    document::terminal(&[table(replay), verdict(replay)])
}

fn chart(replay: &Replay) -> Chart {
    let point = |replayed: &Replayed| Point {
        x: replayed.run.makespan.seconds(),
        y: replayed.simulated,
        y_span: replay.interval(replayed),
        tip: format!(
            "{}: recorded {}, simulated {}",
            replayed.run.name,
            replayed.run.makespan,
            Duration::from_seconds(replayed.simulated)
        ),
        ..Point::default()
    };
    let points: Vec<Point> = replay.runs.iter().map(point).collect();
    let values =
        points.iter().flat_map(|point| [point.x, point.y, point.y_span.map_or(point.y, |span| span.1)]);
    let longest = values.fold(0.0, f64::max);
    // Both scales are the same, so that the diagonal is where the two agree.
    let scale = |label| Scale::linear(label, [0.0, longest].into_iter());
    let diagonal = (0..=40).map(|step| longest * f64::from(step) / 40.0);
    let diagonal = diagonal.map(|both| Point { x: both, y: both, ..Point::default() }).collect();
    let traces = [
        Trace { name: "runs".to_owned(), join: Join::None, points },
        Trace { name: "simulated = recorded".to_owned(), join: Join::Straight, points: diagonal },
    ];
    let plane = Plane { x: scale("recorded (s)"), y: scale("simulated (s)"), traces: &traces, outlines: &[] };
    plane.draw(Canvas::new(NARROW, "Simulated against recorded makespan", ""))
}

fn page(replay: &Replay) -> String {
    let mut blocks =
        vec![verdict(replay), Block::Charts(vec![chart(replay)]), Block::heading("Runs"), table(replay)];
    if let Some(calibration) = &replay.calibration {
        blocks.extend([Block::heading("Calibration"), Block::Facts(terms(calibration))]);
    }
    let warnings = replay.warnings();
    if !warnings.is_empty() {
        blocks.extend([Block::heading("Warnings"), Block::Cautions(warnings)]);
    }
    document::page("Replay of recorded runs", &blocks)
}

/// The files of `cumulo replay --out`: each run's scenario, a report and the JSON.
pub fn replay_files(replay: &Replay) -> Result<Vec<(String, Contents<'static>)>, Problem> {
    let mut texts = Vec::new();
    let mut names = BTreeMap::new();
    for Replayed { run, .. } in &replay.runs {
        // Some file systems do not tell letter cases apart.
        if let Some(other) = names.insert(run.name.to_lowercase(), &run.file) {
            let both = format!("{} and {}", other.display(), run.file.display());
            return Err(Problem::new(format!("{both} would both be written as {}.yaml", run.name))
                .help("rename one, or replay them into two folders"));
        }
        texts.push((format!("{}.yaml", run.name), run.scenario_text(replay.calibration.as_ref())?));
    }
    texts.push(("report.html".to_owned(), page(replay)));
    texts.push(("result.json".to_owned(), format!("{:#}\n", replay_json(replay))));
    let contents = |text: String| -> Contents { Box::new(move |out| out.write_all(text.as_bytes())) };
    Ok(texts.into_iter().map(|(name, text)| (name, contents(text))).collect())
}
