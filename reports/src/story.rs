//! How one order goes wrong, as lines of plain text.

use std::path::Path;

use applyrace_model::{Time, Verdict};

use crate::escape::plain;
use crate::terminal::columns;
use crate::words::count;
use crate::{Explanation, Row, StepPart, StepRecord, loss};

const MAX_STEPS: usize = 12;

/// What is lost, and then the harm of the worst order, its causes, the steps that matter and the replay command.
pub(crate) fn of(row: &Row, folder: &Path) -> Option<String> {
    let losses: String = loss::lines(&row.losses).iter().map(|line| plain(line) + "\n").collect();
    let Some(explanation) = &row.explanation else { return Some(losses).filter(|lines| !lines.is_empty()) };
    let losses = if losses.is_empty() { losses } else { losses + "\n" };
    let causes: Vec<String> = explanation.causes.iter().map(|cause| plain(cause)).collect();
    let causes = if causes.is_empty() { String::new() } else { format!("  {}\n", causes.join("\n  and ")) };
    let steps = steps(explanation, |part| part != StepPart::Other);
    let replay = row.replay_command(folder).map(|command| format!("  {}\n", plain(&command))).unwrap_or_default();
    Some(format!("{losses}{}\n{causes}{steps}{replay}", plain(&opening(row, explanation))))
}

/// `parallel breaks "admins keep access" when`
pub(crate) fn opening(row: &Row, explanation: &Explanation) -> String {
    let condition = match explanation.causes[..] {
        [] if row.verdict == Verdict::Fails && row.exhaustive => "in every order:",
        [] => "in this order:",
        _ => "when",
    };
    format!("{} {} {condition}", row.name(), explanation.harm())
}

/// The steps that are `shown`, what the apply reports, and what it leaves undone.
pub fn steps(explanation: &Explanation, shown: impl Fn(StepPart) -> bool) -> String {
    let steps: Vec<_> = explanation.steps.iter().filter(|step| shown(step.part)).collect();
    let mut runs: Vec<_> = steps.chunk_by(|a, b| is_same_failure(a, b)).collect();
    let mut spare = if shown(StepPart::Other) { usize::MAX } else { MAX_STEPS };
    runs.retain(|run| run[0].part == StepPart::Racing || spare.checked_sub(1).inspect(|left| spare = *left).is_some());
    let is_timed = runs.iter().copied().flatten().any(|step| step.at > Time::ZERO);
    let line = |run: &&[&StepRecord]| {
        let step = run[0];
        vec![
            format!("{:>3}", step.number),
            if is_timed { format!("at {}", step.at) } else { String::new() },
            plain(&step.operation),
            plain(&format!("{} {}", step.verb, step.object)),
            plain(&result(run)),
        ]
    };
    let mut text = columns("  ", &runs.iter().map(line).collect::<Vec<_>>());
    let left_out = steps.len() - runs.iter().map(|run| run.len()).sum::<usize>();
    if left_out > 0 {
        text += &format!("     and {}\n", count(left_out as u64, "more step"));
    }
    text += &format!("  {}\n{}", explanation.reported(), listed(&explanation.errors));
    let down: Vec<String> =
        explanation.outages.iter().filter(|it| it.down.is_some()).map(ToString::to_string).collect();
    if !down.is_empty() {
        text += &format!("  Down on the way:\n{}", listed(&down));
    }
    for (heading, lines) in explanation.aftermath() {
        text += &format!("  {heading}\n{}", listed(lines));
    }
    text
}

fn listed(items: &[String]) -> String {
    let more = (items.len() > MAX_STEPS).then(|| format!("and {} more", items.len() - MAX_STEPS));
    items.iter().take(MAX_STEPS).chain(&more).map(|item| format!("    {}\n", plain(item))).collect()
}

/// Whether the second is a retry that fared no better. A racing step always has a line of its own.
pub(crate) fn is_same_failure(a: &StepRecord, b: &StepRecord) -> bool {
    a.failure.is_some()
        && [a, b].iter().all(|step| step.part != StepPart::Racing && step.changes.is_empty())
        && (&a.actor, &a.operation, a.verb, &a.object) == (&b.actor, &b.operation, b.verb, &b.object)
        && (&a.effect, &a.failure) == (&b.effect, &b.failure)
}

/// What came of a run of like steps.
pub(crate) fn result(run: &[&StepRecord]) -> String {
    match run {
        [] => String::new(),
        [only] => only.result(),
        [first, .., last] => {
            let times = run.iter().fold(run.len(), |times, step| times.saturating_add(step.repeats));
            let until = if last.at > first.at { format!(", until {}", last.at) } else { String::new() };
            format!("{} ({times} times{until})", StepRecord { repeats: 0, ..(*first).clone() }.result())
        }
    }
}
