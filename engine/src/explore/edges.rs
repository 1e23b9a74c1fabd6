//! Names the edge between two resources that would have kept a racing pair in the good order.

use std::collections::BTreeSet;

use crate::history::{FailedOperation, Label, LabelAction, Record};
use crate::search::{AccessMode, AccessReason};
use crate::trial::EdgeAdvice;

/// `racing` has the positions of each pair, in the order that fails.
pub(super) fn missing(
    records: &[Record],
    errors: &[FailedOperation],
    racing: &[usize],
    advice: Option<EdgeAdvice>,
) -> Vec<String> {
    let mut edges = BTreeSet::new();
    for pair in racing.chunks_exact(2) {
        let (early, late) = (&records[pair[0]], &records[pair[1]]);
        let (Some(first), Some(second)) = (&early.origin, &late.origin) else { continue };
        // Destroys go against the edges, and nothing orders one with a create of another resource.
        let (dependent, needed) = match (&first.action, &second.action) {
            (LabelAction::Destroy, LabelAction::Destroy) => (second, first),
            (LabelAction::Other(_), LabelAction::Other(_)) => (first, second),
            _ => continue,
        };
        let has_failed = |label: &Label| errors.iter().any(|error| error.operation == label.address);
        // With an edge, the later of two writers of one object would always win, which mends nothing.
        let mut conflicts = early.event.step.footprint.conflicts(&late.event.step.footprint);
        let both_write = conflicts
            .any(|(a, b)| (a.mode, b.mode, a.reason) == (AccessMode::Write, AccessMode::Write, AccessReason::Object));
        // A destroy that goes too early may be refused itself, or make the other one fail.
        let would_help = first.action == LabelAction::Destroy || has_failed(dependent) || !has_failed(needed);
        if first != second && !both_write && would_help {
            edges.insert((dependent, needed, follows(records, pair[0], second)));
        }
    }
    let is_reversed = |dependent, needed| edges.iter().any(|(other, its, _)| (*other, *its) == (needed, dependent));
    let one_way = edges.iter().filter(|(dependent, needed, _)| !is_reversed(*dependent, *needed));
    let lines = one_way.filter_map(|&(dependent, needed, is_ordered)| {
        if is_ordered {
            Some(format!(
                "{} and {} are ordered, but the first to run must also wait until its object is ready, or gone",
                dependent.address, needed.address
            ))
        } else {
            advice?(&dependent.address, &needed.address)
        }
    });
    lines.collect::<BTreeSet<_>>().into_iter().collect()
}

/// Whether a step of `other` is among those that led to the one at `position`.
fn follows(records: &[Record], position: usize, other: &Label) -> bool {
    let (mut unseen, mut seen) = (vec![position], BTreeSet::new());
    while let Some(record) = unseen.pop().and_then(|position| records.get(position)) {
        if record.origin.as_ref() == Some(other) {
            return true;
        }
        unseen.extend(record.event.step.after.iter().filter(|cause| seen.insert(**cause)));
    }
    false
}
