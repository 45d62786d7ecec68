//! A goal's answer in words.

use cumulo_lab::sweep::{Bound, Fit, Goal, GoalAnswer, Objective};
use cumulo_model::units::percent;

use super::findings::Findings;
use super::means::Columns;
use super::words;
use crate::units::{Show, counted, describe, listed};

/// The most combinations of `for_each` that get sentences of their own. The ranking has them all.
const MAX_SPELLED_OUT: usize = 12;

/// "at most 45 min".
pub(super) fn limits(bound: &Bound) -> impl Iterator<Item = (f64, String)> {
    let unit = describe(&bound.metric).1;
    [("at least", bound.min), ("at most", bound.max)].into_iter().filter_map(move |(words, limit)| {
        let limit = limit?;
        Some((limit, format!("{words} {}", unit.scaled_like(limit).show(limit))))
    })
}

struct Writer<'a> {
    columns: &'a Columns<'a>,
    goal: &'a Goal,
    replications: usize,
}

impl Writer<'_> {
    fn name(&self, variant: usize) -> String {
        let grid = &self.columns.results.manifest.grid;
        let levels = grid.describe(variant, &grid.other_axes(&self.goal.for_each));
        if levels.is_empty() { "the only variant".to_owned() } else { levels }
    }

    fn group(&self, answer: &GoalAnswer) -> String {
        self.columns.results.manifest.grid.describe(answer.first().0, &self.goal.for_each)
    }

    fn bounds(&self) -> String {
        let bound = |bound: &Bound| {
            let limits: Vec<String> = limits(bound).map(|(_, text)| text).collect();
            let scope = match bound.share {
                Some(share) => format!(" in {} of runs", percent(share)),
                None if self.replications > 1 => " (as the mean of the runs)".to_owned(),
                None => String::new(),
            };
            format!("{} {}{scope}", describe(&bound.metric).0, limits.join(" and "))
        };
        self.goal.bounds.iter().map(bound).collect::<Vec<_>>().join(" and ")
    }

    fn broken(&self, variant: usize, bound: &Bound) -> Option<usize> {
        Some(self.replications - self.columns.results.runs_keeping(variant, bound)?)
    }

    /// The variant's means of the goal's metrics, if it has any.
    fn figures(&self, variant: usize) -> Option<String> {
        let is_bounded = |name: &String| self.goal.bounds.iter().any(|bound| bound.metric == *name);
        let own = match &self.goal.objective {
            Objective::Metric(name) if !is_bounded(name) => Some(name),
            _ => None,
        };
        let names = own.into_iter().chain(self.goal.bounds.iter().map(|bound| &bound.metric));
        let chosen: Vec<_> = names.filter_map(|name| self.columns.named(name)).collect();
        let lost = chosen.iter().find_map(|means| means.lost_share(variant));
        let mut figures = Vec::new();
        for means in chosen {
            let broken =
                means.bound.and_then(|bound| self.broken(variant, bound)).filter(|_| self.replications > 1);
            let count = |runs: usize| if runs == 0 { "none".to_owned() } else { runs.to_string() };
            let broken = broken
                .map(|runs| format!(" ({} of {} runs broke the bound)", count(runs), self.replications));
            figures.push(format!(
                "{} {}{}",
                means.name,
                means.text_beside(variant, lost),
                broken.unwrap_or_default()
            ));
        }
        figures.extend(lost.map(words::lost));
        (!figures.is_empty()).then(|| figures.join(", "))
    }

    fn answer(&self, answer: &GoalAnswer) -> Vec<String> {
        let (variant, fit) = answer.first();
        let name = self.name(variant);
        let bounds = self.bounds();
        let figures = self.figures(variant);
        let wanted = match fit {
            Fit::Meets => {
                let choice = format!("Choose {name}: it has the {}.", self.merit(answer, &bounds));
                return [choice]
                    .into_iter()
                    .chain(figures.map(|figures| format!("It gives {figures}.")))
                    .collect();
            }
            _ if answer.count(Fit::Infeasible) == answer.ranking.len() => {
                return vec!["No variant can run.".to_owned()];
            }
            Fit::Infeasible | Fit::Unjudged => return vec!["No variant could be judged.".to_owned()],
            _ if bounds.is_empty() => "loses the fewest queries of every kind".to_owned(),
            _ if answer.count(Fit::LosesWork) > 0 => {
                format!("surely keeps {bounds} without losing more queries")
            }
            _ => format!("surely keeps {bounds}"),
        };
        let figures = figures.map(|figures| format!(": {figures}")).unwrap_or_default();
        vec![format!("No variant {wanted}."), format!("The closest is {name}{figures}.")]
    }

    /// "lowest cost among the 3 of 4 variants with makespan at most 1 h".
    fn merit(&self, answer: &GoalAnswer, bounds: &str) -> String {
        let objective = match &self.goal.objective {
            Objective::Metric(metric) => describe(metric).0,
            Objective::Axis(axis) => self.columns.results.manifest.grid.axes[*axis].title.clone(),
        };
        let extreme = if self.goal.maximize { "highest" } else { "lowest" };
        if bounds.is_empty() {
            return format!("{extreme} {objective}");
        }
        let meeting = answer.count(Fit::Meets);
        format!(
            "{extreme} {objective} among the {meeting} of {} variants with {bounds}",
            answer.ranking.len()
        )
    }

    fn notes(&self, answer: &GoalAnswer) -> Vec<String> {
        let mut notes = Vec::new();
        for bound in self.goal.bounds.iter().filter(|bound| bound.share.is_none()) {
            if answer.best().and_then(|best| self.broken(best, bound)).is_some_and(|runs| runs > 0) {
                let name = describe(&bound.metric).0;
                notes.push(format!(
                    "To bound {name} in single runs, and not its mean, give the bound a `share`, such as 95%."
                ));
            }
        }
        if let Some(contender) = answer.contender {
            let name = self.name(contender);
            notes.push(format!(
                "{name} fails only by the width of its 95% interval, and would be the answer; add replications to settle it."
            ));
        }
        for (fit, before, after) in [
            (
                Fit::LosesWork,
                "That passes over ",
                " for losing more queries than another; a `max` on the lost share allows it.",
            ),
            (Fit::Unjudged, "", " could not be judged."),
        ] {
            let count = answer.count(fit);
            if count > 0 {
                notes.push(format!("{before}{}{after}", counted(count, "variant")));
            }
        }
        notes
    }

    fn of_groups(&self, answers: &[GoalAnswer]) -> Findings {
        let choice = |answer: &GoalAnswer| {
            format!(
                "{} for {}",
                answer.best().map_or("none".to_owned(), |best| self.name(best)),
                self.group(answer)
            )
        };
        let spelled_out = answers.iter().take(MAX_SPELLED_OUT).map(|answer| {
            format!(
                "With {}: {}",
                self.group(answer),
                [self.answer(answer), self.notes(answer)].concat().join(" ")
            )
        });
        Findings {
            answer: vec![format!("Choose {}.", listed(answers.iter().map(choice)))],
            notes: spelled_out.collect(),
        }
    }
}

pub(super) fn findings(columns: &Columns, goal: &Goal, answers: &[GoalAnswer]) -> Findings {
    let writer = Writer { columns, goal, replications: columns.results.manifest.replications };
    let mut findings = match answers {
        [only] => Findings { answer: writer.answer(only), notes: writer.notes(only) },
        _ => writer.of_groups(answers),
    };
    let needed = goal.bounds.iter().filter_map(|bound| Some((bound.runs_to_show_share()?, bound.share?)));
    if let Some((runs, share)) = needed.max_by_key(|&(runs, _)| runs)
        && runs > writer.replications
    {
        let made = counted(writer.replications, "run");
        findings.notes.push(format!(
            "{made} cannot show a share of {}; use {runs} replications or more.",
            percent(share)
        ));
    }
    findings
}
