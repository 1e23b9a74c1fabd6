//! The sentences that say what a change does wrong, and to whom.

use applyrace_model::words::{AWS_AUTH_ACCESS, PRINCIPAL_ACCESS, some_of};
use applyrace_model::{Verb, Verdict};

use super::{basis, cause};
use crate::{Explanation, Loss, Lost, Recovery, Row};

pub(crate) fn headline(row: &Row) -> String {
    let mut sentences = Vec::from_iter(loss(row));
    match (row.verdict, &row.explanation) {
        (Verdict::Survives, _) => sentences.push(basis::summary(row)),
        (Verdict::Inconclusive, _) => sentences.push("Could not be judged, so it is not known to be safe.".to_owned()),
        (Verdict::Degraded, explanation) => sentences.extend(explanation.iter().flat_map(|it| on_the_way(row, it))),
        (Verdict::Flaky | Verdict::Fails, None) => sentences.push("Can end wrong.".to_owned()),
        (Verdict::Flaky | Verdict::Fails, Some(explanation)) => {
            // Only the worst order is described, and the others may go wrong in another way.
            let is_certain = row.verdict == Verdict::Fails && row.exhaustive;
            let modal = if is_certain && row.orders == 1 { "Will" } else { "Can" };
            let silence = if explanation.errors.is_empty() { ", while the apply reports success" } else { "" };
            sentences.push(format!("{modal} {}{silence}.", harm(explanation)));
            sentences.extend((is_certain && row.orders > 1).then(|| "No order ends right.".to_owned()));
            sentences.extend(recovery(row, explanation).map(str::to_owned));
        }
    }
    sentences.join(" ")
}

fn loss(row: &Row) -> Option<String> {
    let certain: Vec<&Loss> = row.losses.iter().filter(|loss| loss.lost != Lost::Unknown).collect();
    let first = certain.iter().find(|loss| loss.blocks()).or(certain.first())?;
    let (object, more) = (&first.object, others(certain.len()));
    let accepted = if first.accepted { ", which is accepted" } else { "" };
    Some(match first.lost {
        Lost::Identity => format!("Deletes {object}{more} for good{accepted}."),
        _ if first.is_of_one_order() => format!("Can delete {}{more} with its data{accepted}.", first.address),
        _ => format!("Deletes {object}{more} with its data{accepted}."),
    })
}

fn others(all: usize) -> String {
    if all > 1 { format!(" (and {} more)", all - 1) } else { String::new() }
}

/// Who loses access to the cluster, if one of these checks is about that.
fn locked_out<'n>(checks: impl Iterator<Item = &'n String>) -> Option<String> {
    let mut principals = Vec::new();
    for name in checks {
        if name.starts_with(AWS_AUTH_ACCESS) {
            return Some("users or roles in aws-auth".to_owned());
        }
        principals.extend(name.strip_prefix(PRINCIPAL_ACCESS));
    }
    (!principals.is_empty()).then(|| some_of(principals))
}

fn on_the_way(row: &Row, explanation: &Explanation) -> Option<String> {
    let mut down: Vec<&String> = explanation.outages.iter().flat_map(|outage| &outage.down).collect();
    down.dedup();
    let what = match locked_out(explanation.outages.iter().map(|outage| &outage.invariant)) {
        Some(who) => format!("lock {who} out of the cluster"),
        None if !down.is_empty() => format!("leave whatever uses {} without it", some_of(down)),
        None if !explanation.outages.is_empty() => format!("break \"{}\"", explanation.outages[0].invariant),
        None if row.losses.is_empty() => return Some(format!("{}.", explanation.data_loss()?)),
        None => return None,
    };
    let ends = explanation.outages.iter().all(|outage| outage.to_step.is_some());
    Some(format!(
        "Can {what}{}",
        if ends { " for a part of the apply. It is back by the end." } else { ", and that lasts." }
    ))
}

/// The gravest thing that the order does, to follow "can" or "will".
fn harm(explanation: &Explanation) -> String {
    let Explanation { broken, errors, drift, missing, differences, stuck, resources, .. } = explanation;
    let named_in = |lines: &[String]| {
        let is_named = |address: &&String| lines.iter().any(|line| line.starts_with(&format!("{address}: ")));
        resources.iter().filter(is_named).collect::<Vec<_>>()
    };
    if let Some(who) = locked_out(broken.iter()) {
        format!("lock {who} out of the cluster")
    } else if let Some(object) = deleted_last(explanation) {
        let failure = if errors.is_empty() { "" } else { "fail and " };
        format!("{failure}leave {object} deleted, so that whatever uses it breaks")
    } else if let Some(first) = missing.first() {
        format!("end without {first}{}", others(missing.len()))
    } else if !errors.is_empty() {
        let failed = named_in(errors);
        let place = if failed.is_empty() { String::new() } else { format!(" at {}", some_of(failed)) };
        let has_written = explanation
            .steps
            .iter()
            .any(|step| !step.changes.is_empty() || step.verb == Verb::Delete && step.failure.is_none());
        format!("fail{place}{}", if has_written { ", and leave the change partly applied" } else { "" })
    } else if let Some(first) = stuck.first() {
        format!("leave a deletion that never finishes: {first}{}", others(stuck.len()))
    } else if !drift.is_empty() {
        let drifted = named_in(drift);
        let what = if drifted.is_empty() { "a resource".to_owned() } else { some_of(drifted) };
        format!("leave {what} missing, or other than it is configured")
    } else if !differences.is_empty() {
        "end differently from one apply to the next".to_owned()
    } else {
        format!("break {}", some_of(broken.iter().map(|name| format!("\"{name}\""))))
    }
}

/// The object that a destroy deletes after the create that was to take it over, if that create has come to nothing.
fn deleted_last(explanation: &Explanation) -> Option<&str> {
    let [first, second] = cause::racing_steps(explanation).map(|(_, steps)| steps).find(|[first, second]| {
        first.object == second.object && second.verb == Verb::Delete && second.failure.is_none()
    })?;
    if !second.operation.starts_with("destroy ") {
        return None;
    }
    let created = first.operation.strip_prefix("create ")?;
    let has_failed = explanation.errors.iter().any(|error| error.starts_with(&format!("{created}: ")));
    let is_gone = explanation.drift.contains(&format!("{created}: would be created"));
    (has_failed || is_gone).then_some(&second.object)
}

fn recovery(row: &Row, explanation: &Explanation) -> Option<&'static str> {
    Some(match row.recovery? {
        Recovery::Stuck => "Applying again does not mend it.",
        // A loss stays a loss, whatever the next apply makes.
        Recovery::Reapply if row.loses_data() => return None,
        Recovery::Reapply if locked_out(explanation.broken.iter()).is_some() => {
            "Applying again helps only if the applier can still get in."
        }
        Recovery::Reapply if row.exhaustive => "It stays so until someone applies again.",
        Recovery::Reapply => "Applying again mends the order shown, but not every order was tried.",
    })
}
