//! Says how an order goes wrong, in the user's terms.

use applyrace_model::{Time, Verb};
use applyrace_reports::{Explanation, FieldChange, OutageRecord, RacingPair, StepPart, StepRecord};

use super::shrink::Need;
use super::{Example, edges};
use crate::api::Description;
use crate::error::Result;
use crate::history::{Detail, Exchange, Record};
use crate::search::{AccessMode, AccessReason, Footprint, Step, StepId};
use crate::trial::Runner;

/// Explains one wrong order. `needs` is what shrinking found that the failure depends on.
pub fn explain(runner: &mut Runner<'_>, example: &Example, needs: &[Need]) -> Result<Explanation> {
    let (records, outcome) = (example.history.race(), &example.outcome);
    let position = |id: &StepId| records.iter().position(|record| record.event.step.id == *id);
    let (mut racing, mut causes, mut pairs) = (Vec::new(), Vec::new(), Vec::new());
    for need in needs {
        let cause = causes.len();
        causes.extend(match need {
            Need::Order(first, second) => position(first).zip(position(second)).map(|(first, second)| {
                racing.extend([first, second]);
                let (earlier, later) = (&records[first], &records[second]);
                let (earlier, later) = (RacingStep::of(earlier, later), RacingStep::of(later, earlier));
                let conflict = conflict_between(&earlier, &later);
                let words =
                    format!("{} lands after {}; {conflict} and nothing orders them", later.label, earlier.label);
                let conflict = runner.experiment.redactor.clean_names(&conflict);
                pairs.push(RacingPair { steps: [first + 1, second + 1], conflict, cause });
                words
            }),
            Need::Threshold { choice, fails, passes } => {
                Some(format!("{} takes {}", choice.name, threshold(*fails, *passes)))
            }
            Need::InjectedFault(choice, true) => Some(choice.name.clone()),
            // Only a lapse explains anything by not happening.
            Need::InjectedFault(choice, false) => {
                Some(format!("the cached token is still accepted for {}", choice.subject))
            }
        });
    }
    let steps = steps(runner, example, &racing)?;
    let clean = |text: &dyn ToString| runner.experiment.redactor.clean(&text.to_string());
    let outages = outcome.outages.iter().map(|outage| OutageRecord {
        invariant: outage.breach.name.clone(),
        down: outage
            .breach
            .details
            .iter()
            .find_map(|it| if let Detail::Down(what) = it { Some(clean(what)) } else { None }),
        from_step: outage.from.steps,
        to_step: outage.to.map(|to| to.steps),
        length: outage.to.map(|to| to.time - outage.from.time),
    });
    let mut explanation = Explanation {
        broken: outcome.broken.iter().map(|breach| breach.name.clone()).collect(),
        errors: outcome.errors.iter().map(|error| clean(error)).collect(),
        outages: outages.collect(),
        causes: causes.iter().map(|cause| runner.experiment.redactor.clean_names(cause)).collect(),
        missing_edges: edges::missing(records, &outcome.errors, &racing, runner.experiment.edge_advice),
        rules: broken_rules(example).map(|rule| clean(&rule)).collect(),
        steps,
        pairs,
        ..Explanation::default()
    };
    for detail in outcome.broken.iter().chain(&outcome.losses).flat_map(|breach| &breach.details) {
        match detail {
            Detail::Drift { address, what } => explanation.drift.push(clean(&format!("{address}: {what}"))),
            Detail::Missing(line) => explanation.missing.push(clean(line)),
            Detail::Difference(line) => explanation.differences.push(clean(line)),
            Detail::DataLost(line) => explanation.data_lost.push(clean(line)),
            Detail::Stuck(line) => explanation.stuck.push(clean(line)),
            Detail::Rule(line) => explanation.rules.push(clean(line)),
            Detail::Down(_) => {}
        }
    }
    explanation.rules.dedup();
    Ok(explanation)
}

/// The rule behind the last refusal of each operation that has failed. One whose retries won has broken none.
fn broken_rules(example: &Example) -> impl Iterator<Item = &String> {
    example.outcome.errors.iter().filter_map(|failed| {
        let exchanges = example.history.race().iter().filter_map(|record| record.exchange.as_ref());
        let mut own = exchanges.filter(|it| it.labels.iter().any(|label| label.address == failed.operation));
        own.rfind(|exchange| exchange.error.is_some())?.rule.as_ref()
    })
}

/// The requests, with each run of like polls as one. `racing` are the positions of the pairs that decide the outcome.
fn steps(runner: &mut Runner<'_>, example: &Example, racing: &[usize]) -> Result<Vec<StepRecord>> {
    let (concerns, mut steps) = (concerns(example), Vec::<StepRecord>::new());
    let clean = |text: &str| runner.experiment.redactor.clean(text);
    for (position, record) in example.history.race().iter().enumerate() {
        let (step, name) = (&record.event.step, &record.event.step.name);
        let (Some(verb), Some(exchange)) = (name.verb, &record.exchange) else { continue };
        let part = match exchange {
            _ if racing.contains(&position) => StepPart::Racing,
            Exchange { is_write: true, .. } if step.footprint.conflicts_with(&concerns) => StepPart::Cause,
            _ if is_notable_failure(exchange) => StepPart::Cause,
            _ => StepPart::Other,
        };
        // Two pipelines have resources of the same names.
        let is_another_s = !exchange.labels.is_empty() && example.history.actors.first() != Some(&name.actor);
        let sender = if is_another_s { format!("{}: {}", name.actor, label(record)) } else { label(record) };
        let [operation, object] = [&sender, &name.object].map(|text| runner.experiment.redactor.clean_names(text));
        let failure = exchange.error.as_ref().map(|error| clean(&error.to_string()));
        let previous = steps.iter_mut().rfind(|step| step.actor == name.actor && step.operation == operation);
        let is_same = |step: &&mut StepRecord| (step.verb, &step.object, &step.failure) == (verb, &object, &failure);
        if let Some(same) = previous.filter(is_same)
            && exchange.is_poll
            && part != StepPart::Racing
        {
            same.repeats += 1;
            continue;
        }
        let Description { effect, changes } = runner.apis.of(exchange.object.kind.system)?.describe(name, exchange);
        let clean_change = |FieldChange { path, before, after }| FieldChange {
            path,
            before: before.as_deref().map(clean),
            after: after.as_deref().map(clean),
        };
        steps.push(StepRecord {
            number: position + 1,
            at: record.elapsed,
            actor: name.actor.clone(),
            operation,
            verb,
            object,
            effect,
            failure,
            repeats: 0,
            part,
            changes: changes.into_iter().map(clean_change).collect(),
        });
    }
    Ok(steps)
}

/// A step's resources, or else its operation, or else its actor.
fn label(record: &Record) -> String {
    let labels: Vec<String> = record.exchange.iter().flat_map(|it| &it.labels).map(ToString::to_string).collect();
    let name = &record.event.step.name;
    [labels.join(" and "), name.operation.clone(), name.actor.clone()]
        .into_iter()
        .find(|it| !it.is_empty())
        .unwrap_or_default()
}

/// A read that finds nothing is everyday business.
fn is_notable_failure(exchange: &Exchange) -> bool {
    exchange.error.as_ref().is_some_and(|error| exchange.is_write || !error.is(404))
}

/// What the breaches and the failed requests looked at.
fn concerns(Example { outcome, history, .. }: &Example) -> Footprint {
    let mut concerns = Footprint::default();
    for breach in
        outcome.broken.iter().chain(&outcome.losses).chain(outcome.outages.iter().map(|outage| &outage.breach))
    {
        concerns.merge(&breach.concerns);
    }
    for (event, _) in history.exchanges().filter(|(_, exchange)| is_notable_failure(exchange)) {
        concerns.merge(&event.step.footprint);
    }
    concerns
}

/// One of a racing pair.
struct RacingStep<'a> {
    step: &'a Step,
    label: String,
    has_failed: bool,
}

impl<'a> RacingStep<'a> {
    fn of(record: &'a Record, other: &Record) -> Self {
        let step = &*record.event.step;
        let is_ambiguous = label(record) == label(other) && step.name.actor != other.event.step.name.actor;
        let owner = if is_ambiguous { format!("{}'s ", step.name.actor) } else { String::new() };
        let has_failed = record.exchange.as_ref().is_some_and(|exchange| exchange.error.is_some());
        Self { step, label: format!("{owner}\"{}\"", label(record)), has_failed }
    }
}

/// Says why the order of the two matters.
fn conflict_between(earlier: &RacingStep<'_>, later: &RacingStep<'_>) -> String {
    let (first, second) = (earlier.step, later.step);
    // Where each reads what the other writes, it is the one that failed whose read mattered.
    let conflict = first
        .footprint
        .conflicts(&second.footprint)
        .min_by_key(|(a, b)| (a.reason.max(b.reason), (a.mode == AccessMode::Read) != earlier.has_failed));
    match conflict {
        Some((a, b)) if a.reason.max(b.reason) == AccessReason::Object => {
            let are_writes = [first, second].iter().all(|step| step.name.verb.is_some_and(|verb| verb != Verb::Get));
            let both_write = first.footprint.conflicts(&second.footprint).any(|(a, b)| {
                let modes = [a.mode, b.mode];
                a.reason == AccessReason::Object
                    && (modes == [AccessMode::Write; 2] || (are_writes && modes.contains(&AccessMode::Part)))
            });
            let object = &first.name.object;
            if both_write {
                format!("both write {object}")
            } else {
                format!("one reads {object}, which the other writes")
            }
        }
        Some((a, b)) => {
            let (written, reason) = if a.mode == AccessMode::Read {
                (&second.name.object, a.reason)
            } else {
                (&first.name.object, b.reason)
            };
            match reason {
                AccessReason::Authorization => format!("one writes {written}, which decides what the other may do"),
                AccessReason::Identity | AccessReason::IdentityMap | AccessReason::TokenCache => {
                    format!("one writes {written}, which decides whether the other is let in")
                }
                AccessReason::Rule | AccessReason::Admission => {
                    format!("one writes {written}, which decides whether the other is refused")
                }
                AccessReason::Container | AccessReason::Definition | AccessReason::Owner => {
                    format!("one writes {written}, which the other's object depends on")
                }
                AccessReason::Readiness => {
                    format!("one needs {} to be ready", written.trim_end_matches(" (status)"))
                }
                AccessReason::Backend => format!("one needs something running that {written} is a part of"),
                AccessReason::Quota => "both count against one quota".to_owned(),
                AccessReason::Condition => "one condition reads what each writes".to_owned(),
                AccessReason::Handover => "the one takes the other's place".to_owned(),
                AccessReason::Allocation => "both draw on the same addresses and ports".to_owned(),
                AccessReason::Object | AccessReason::List => {
                    format!("one writes {written}, which the other touches too")
                }
                AccessReason::Slot | AccessReason::Fault => "a fault at one reaches the other".to_owned(),
            }
        }
        None => "they conflict".to_owned(),
    }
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
