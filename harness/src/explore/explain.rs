//! Says how an order goes wrong, in the user's terms.

use applyrace_reports::{Explanation, FieldChange, OutageRecord, Part, StepRecord};
use applyrace_scenarios::Time;

use super::Example;
use super::shrink::Need;
use crate::check::{self, Outcome};
use crate::runner::Runner;
use crate::search::{Footprint, Mode, Reason, Step, StepId, Trace};
use crate::trial::Record;

pub(crate) fn explain(runner: &Runner<'_>, example: &Example, needs: &[Need]) -> Explanation {
    let Example { trace, outcome, history, .. } = example;
    let clean = |text: &String| runner.redactor.clean(text);
    let unknown = Record::default();
    let record = |position: usize| history.get(position).unwrap_or(&unknown);
    let label = |position: usize| {
        let name = &trace.events[position].step.name;
        [&record(position).label, &name.operation, &name.actor]
            .into_iter()
            .find(|label| !label.is_empty())
            .cloned()
            .unwrap_or_default()
    };
    let position = |id: &StepId| trace.events.iter().position(|event| event.step.id == *id);
    let mut racing = Vec::new();
    let mut causes = Vec::new();
    for need in needs {
        causes.extend(match need {
            Need::Order(first, second) => position(first).zip(position(second)).map(|(first, second)| {
                racing.extend([first, second]);
                let side = |position: usize, other: usize| {
                    let step = &*trace.events[position].step;
                    let is_ambiguous =
                        label(position) == label(other) && step.name.actor != trace.events[other].step.name.actor;
                    let owner = if is_ambiguous { format!("{}'s ", step.name.actor) } else { String::new() };
                    Side {
                        step,
                        label: format!("{owner}\"{}\"", label(position)),
                        has_failed: record(position).failure.is_some(),
                    }
                };
                ordering(&side(first, second), &side(second, first))
            }),
            Need::Threshold { choice, fails, passes } => {
                Some(format!("{} takes {}", choice.name, threshold(*fails, *passes)))
            }
            Need::Mishap(choice, true) => Some(choice.name.clone()),
            Need::Mishap(choice, false) => Some(choice.name.replacen("has lapsed by", "is still accepted for", 1)),
        });
    }

    let concerns = concerns(runner, trace, outcome, history);
    let mut steps: Vec<StepRecord> = Vec::new();
    for (position, event) in trace.events.iter().enumerate() {
        let (name, record) = (&event.step.name, record(position));
        let Some(verb) = name.verb else { continue };
        let part = match record {
            _ if racing.contains(&position) => Part::Racing,
            Record { is_write: true, .. } if event.step.footprint.conflicts_with(&concerns) => Part::Cause,
            _ if is_notable_failure(record) => Part::Cause,
            _ => Part::Other,
        };
        let (operation, failure) = (label(position), record.failure.as_ref().map(clean));
        let previous = steps.iter_mut().rfind(|step| step.actor == name.actor && step.operation == operation);
        if let Some(same) = previous.filter(|step| {
            part != Part::Racing
                && !record.is_write
                && (step.verb, &step.object, &step.failure) == (verb, &name.object, &failure)
                && record.is_poll
        }) {
            same.repeats += 1;
            continue;
        }
        let clean_change = |c: &FieldChange| FieldChange {
            path: c.path.clone(),
            before: c.before.as_ref().map(clean),
            after: c.after.as_ref().map(clean),
        };
        steps.push(StepRecord {
            number: position + 1,
            at: event.at,
            actor: name.actor.clone(),
            operation,
            verb,
            object: name.object.clone(),
            effect: record.effect.clone(),
            failure,
            repeats: 0,
            part,
            changes: record.changes.iter().map(clean_change).collect(),
        });
    }
    let outages = outcome.outages.iter().map(|outage| OutageRecord {
        invariant: outage.invariant.clone(),
        from_step: outage.from.0,
        to_step: outage.to.map(|(step, _)| step),
        length: outage.to.map(|(_, at)| at - outage.from.1),
    });
    Explanation {
        broken: outcome.broken.clone(),
        leftover: outcome.leftover.iter().map(clean).collect(),
        errors: outcome.errors.iter().map(clean).collect(),
        outages: outages.collect(),
        causes,
        steps,
    }
}

/// A read that finds nothing is everyday business.
fn is_notable_failure(record: &Record) -> bool {
    record.failure.as_ref().is_some_and(|failure| record.is_write || !failure.starts_with("404"))
}

/// What the broken invariants and the failed requests looked at.
fn concerns(runner: &Runner<'_>, trace: &Trace, outcome: &Outcome, history: &[Record]) -> Footprint {
    let mut concerns = Footprint::default();
    for name in outcome.broken.iter().chain(outcome.outages.iter().map(|outage| &outage.invariant)) {
        let invariant = runner.stage.plan().invariants.get(name);
        for expression in invariant.iter().flat_map(|invariant| invariant.always.iter().chain(&invariant.finally)) {
            concerns.merge(&check::reads(runner.stage, expression));
        }
    }
    for (event, _) in trace.events.iter().zip(history).filter(|(_, record)| is_notable_failure(record)) {
        concerns.merge(&event.step.footprint);
    }
    // The next plan looks at every resource, and names those that it finds changed.
    let is_left_over = |record: &Record| {
        outcome
            .leftover
            .iter()
            .any(|line| record.label.split(' ').nth(1).is_some_and(|address| line.starts_with(&format!("{address}:"))))
    };
    for (event, _) in trace.events.iter().zip(history).filter(|(_, record)| is_left_over(record)) {
        concerns.merge(&event.step.footprint);
    }
    concerns
}

/// One of a racing pair.
struct Side<'a> {
    step: &'a Step,
    label: String,
    has_failed: bool,
}

fn ordering(earlier: &Side<'_>, later: &Side<'_>) -> String {
    let (first, first_label, second, second_label) = (earlier.step, &earlier.label, later.step, &later.label);
    // Where each reads what the other writes, it is the one that failed whose read mattered.
    let conflict = first
        .footprint
        .conflicts(&second.footprint)
        .min_by_key(|(a, b)| (a.reason.max(b.reason), (a.mode == Mode::Read) != earlier.has_failed));
    let why = match conflict {
        Some((a, b)) if a.reason.max(b.reason) == Reason::Object => {
            let both_write = first
                .footprint
                .conflicts(&second.footprint)
                .any(|(a, b)| (a.mode, b.mode, a.reason) == (Mode::Write, Mode::Write, Reason::Object));
            let is_read = first.name.verb == Some(applyrace_scenarios::format::Verb::Get);
            match (both_write, is_read) {
                (true, _) => format!("both write {}", first.name.object),
                (_, true) => format!("{first_label} reads {} before that write", first.name.object),
                (_, false) => format!("it reads {} after that write", first.name.object),
            }
        }
        Some((a, b)) => {
            let (written, reason) =
                if a.mode == Mode::Read { (&second.name.object, a.reason) } else { (&first.name.object, b.reason) };
            match reason {
                Reason::Rbac => format!("{written} decides what the other may do"),
                Reason::AccessEntry | Reason::AwsAuth | Reason::TokenCache => {
                    format!("{written} decides whether the other is let in")
                }
                Reason::Rule | Reason::Admission => format!("{written} decides whether the other is refused"),
                Reason::Namespace | Reason::Definition | Reason::Owner => {
                    format!("the other's object depends on {written}")
                }
                Reason::Condition => "one condition reads what each writes".to_owned(),
                Reason::Allocation => "both draw on the same addresses and ports".to_owned(),
                Reason::Object | Reason::List => format!("{written} is part of what the other touches"),
                Reason::Slot | Reason::Fault => "a fault at one reaches the other".to_owned(),
            }
        }
        None => "they conflict".to_owned(),
    };
    format!("{second_label} lands after {first_label}; {why} and nothing orders them")
}

/// Names whichever side of the threshold is the rounder number.
fn threshold(fails: u64, passes: u64) -> String {
    let roundness = |millis: u64| [1000, 5000, 60_000].iter().filter(|&&unit| millis.is_multiple_of(unit)).count();
    match (fails < passes, roundness(passes) > roundness(fails)) {
        (true, true) => format!("under {}", Time::millis(passes)),
        (true, false) => format!("{} or less", Time::millis(fails)),
        (false, true) => format!("over {}", Time::millis(passes)),
        (false, false) => format!("{} or more", Time::millis(fails)),
    }
}
