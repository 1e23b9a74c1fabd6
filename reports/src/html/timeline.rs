//! One order that goes wrong. Time runs down the page, and each actor has a lane.

use std::path::Path;

use maud::{Markup, html};

use super::{badge, diff, list};
use crate::escape::plain;
use crate::{Explanation, OutageRecord, Row, StepPart, StepRecord, story};

/// With more operations than this, each actor's share one lane.
const MAX_LANES: usize = 5;

/// An actor, and one of its operations or all of them.
type Lane<'a> = (&'a str, Option<&'a str>);

enum TimelineEntry<'a> {
    Steps(&'a [&'a StepRecord]),
    Lost(&'a OutageRecord),
    Restored(&'a OutageRecord),
}

pub(super) fn timeline(row: &Row, explanation: &Explanation, folder: &Path) -> Markup {
    html! {
        p { a href="#top" { "↑ all scenarios" } }
        p { b { (plain(&row.scenario)) } " " (badge(row)) " " (row.evidence()) "; " (plain(&row.consequence())) }
        (list("notes", &row.caveats))
        h3 { (plain(&story::opening(row, explanation))) }
        (list("causes", &explanation.causes))
        div.scrolls { (table(explanation)) }
        p { b { "… " (explanation.reported()) } }
        (list("errors", &explanation.errors))
        @for (heading, lines) in explanation.aftermath() {
            p { b { (heading) } }
            (list("errors", lines))
        }
        @if let Some(command) = row.replay_command(folder) { pre.command { (plain(&command)) } }
    }
}

fn lanes(steps: &[StepRecord]) -> Vec<Lane<'_>> {
    let mut lanes: Vec<Lane<'_>> = Vec::new();
    for step in steps {
        let lane = (step.actor.as_str(), Some(step.operation.as_str()));
        if !lanes.contains(&lane) {
            let after_its_actor = lanes.iter().rposition(|(actor, _)| *actor == step.actor).map(|last| last + 1);
            lanes.insert(after_its_actor.unwrap_or(lanes.len()), lane);
        }
    }
    if lanes.len() > MAX_LANES {
        for (_, operation) in lanes.iter_mut() {
            *operation = None;
        }
        lanes.dedup();
    }
    lanes
}

/// In order, each with whether an invariant is false by then.
fn entries<'a>(steps: &'a [&'a StepRecord], outages: &'a [OutageRecord]) -> Vec<(TimelineEntry<'a>, bool)> {
    // An outage can begin or end at a step that is no request, so its ends are entries of their own.
    let mut entries = Vec::new();
    for outage in outages {
        entries.push((outage.from_step, TimelineEntry::Lost(outage)));
        entries.extend(outage.to_step.map(|step| (step, TimelineEntry::Restored(outage))));
    }
    let is_parted = |a: usize, b: usize| entries.iter().any(|(step, _)| (a..b).contains(step));
    let runs = steps.chunk_by(|a, b| story::is_same_failure(a, b) && !is_parted(a.number, b.number));
    let runs: Vec<_> = runs.map(|run| (run[0].number, TimelineEntry::Steps(run))).collect();
    entries.splice(..0, runs);
    entries.sort_by_key(|(step, _)| *step);
    let mut open = 0;
    let with_state = |(_, entry)| {
        open += match entry {
            TimelineEntry::Steps(_) => 0,
            TimelineEntry::Lost(_) => 1,
            TimelineEntry::Restored(_) => -1,
        };
        (entry, open > 0)
    };
    entries.into_iter().map(with_state).collect()
}

pub(super) fn table(explanation: &Explanation) -> Markup {
    let lanes = lanes(&explanation.steps);
    let steps: Vec<&StepRecord> = explanation.steps.iter().collect();
    html! {
        table.timeline {
            thead {
                tr {
                    th.when rowspan="2" { "step" }
                    @for own in lanes.chunk_by(|a, b| a.0 == b.0) { th.actor colspan=(own.len()) { (plain(own[0].0)) } }
                }
                tr { @for (_, operation) in &lanes { th { (plain(operation.unwrap_or_default())) } } }
            }
            tbody { @for (entry, is_out) in entries(&steps, &explanation.outages) { tr.outage[is_out] {
                @match entry {
                    TimelineEntry::Lost(outage) => { td.when {} td.lost colspan=(lanes.len()) { (plain(&outage.to_string())) } }
                    TimelineEntry::Restored(outage) => {
                        td.when {}
                        td.restored colspan=(lanes.len()) { "\"" (plain(&outage.invariant)) "\" holds again" }
                    }
                    TimelineEntry::Steps(run) => {
                        td.when { b { (run[0].number) } small { (run[0].at) } }
                        @for (actor, operation) in &lanes { td.lane {
                            @if *actor == run[0].actor && operation.is_none_or(|name| name == run[0].operation) {
                                (card(run, operation.is_none()))
                            }
                        } }
                    }
                }
            } } }
        }
    }
}

fn card(run: &[&StepRecord], names_operation: bool) -> Markup {
    let step = run[0];
    html! {
        div.step.racing[step.part == StepPart::Racing].cause[step.part == StepPart::Cause] {
            @if step.part == StepPart::Racing { span.flag { "racing" } " " }
            b.sender.narrow[!names_operation] { span.narrow { (plain(&step.actor)) ": " } (plain(&step.operation)) }
            code { (step.verb) " " (plain(&step.object)) }
            small.failed[step.failure.is_some() && step.part != StepPart::Other] { (plain(&story::result(run))) }
            @for change in &step.changes { (diff::field(change)) }
        }
    }
}
