//! The answer in a sentence or two, and what else the reader should know of it.

use cumulo_lab::sweep::{Analysis, Results, Status};

use super::means::Columns;
use super::{goal, pairs, winners};

#[derive(Debug, Default)]
pub(super) struct Findings {
    pub answer: Vec<String>,
    pub notes: Vec<String>,
}

impl Findings {
    pub fn of(results: &Results, analysis: &Analysis, columns: &Columns) -> Findings {
        let manifest = &results.manifest;
        let mut findings = Findings::default();
        if let Some(asked) = &manifest.questions.goal {
            findings = goal::findings(columns, asked, &analysis.goal);
        }
        findings.answer.extend(analysis.leaders.iter().map(|leaders| winners::leaders(columns, leaders)));
        for &axis in &analysis.idle_axes {
            let name = &manifest.grid.axes[axis].name;
            let is_answer = findings.answer.is_empty() && super::compared_axis(results) == Some(axis);
            let list = if is_answer { &mut findings.answer } else { &mut findings.notes };
            list.push(format!("Varying {name} changed nothing: all its values give identical metrics."));
        }
        if findings.answer.is_empty() {
            findings.answer.push(without_a_winner(results, columns));
        }
        if manifest.questions.goal.is_none() {
            findings.notes.extend(pairs::unconfirmed(analysis));
        }
        findings
    }
}

fn without_a_winner(results: &Results, columns: &Columns) -> String {
    if results.count(Status::Ok) == 0 || columns.all.is_empty() {
        return "There is nothing to compare: no run ended well with a metric to report.".to_owned();
    }
    match super::compared_axis(results) {
        Some(by) => format!("No value of {} stands out as the best.", results.manifest.grid.axes[by].title),
        None => {
            let figures = columns.all.iter().map(|means| format!("{} {}", means.name, means.text(0)));
            format!("The scenario gives {}.", Vec::from_iter(figures).join(", "))
        }
    }
}
