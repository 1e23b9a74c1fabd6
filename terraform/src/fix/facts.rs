//! What writing a fix has to know of a root, besides its plan.

use std::collections::{BTreeMap, BTreeSet};

use applyrace_model::placeholder::has_token;

use super::{AllowedVersions, import_id};
use crate::analysis::{Flow, Influence, ValueSource};
use crate::plan::{Action, Change, Plan, address};

/// The facts of one root, in one environment.
#[derive(Debug, Default)]
pub struct FixFacts {
    /// The expression of the import id of each resource that is created, if it has one that can be shown.
    pub(super) import_ids: BTreeMap<String, String>,
    /// The instances whose keys are made up here, and are others in the real state.
    pub(super) made_up_keys: BTreeSet<String>,
    pub(super) versions: AllowedVersions,
}

fn created(plan: &Plan) -> impl Iterator<Item = &Change> {
    plan.changes().iter().filter(|change| change.action == Action::Create)
}

impl FixFacts {
    /// For a plan that was made from real values.
    pub fn of_real_plan(plan: &Plan) -> Self {
        let id = |change: &Change| Some((change.address.clone(), import_id::from_values(plan, change)?));
        let (import_ids, versions) = (created(plan).filter_map(id).collect(), AllowedVersions::of_plan(plan));
        Self { import_ids, made_up_keys: BTreeSet::new(), versions }
    }

    /// For a plan of the dry pass. `flows` are those of the two sides, and follow each variable that nobody has set.
    pub(crate) fn of_dry_plan(plan: &Plan, flows: &[Flow<'_>; 2], versions: AllowedVersions) -> Self {
        let id = |change: &Change| Some((change.address.clone(), import_id::from_expressions(flows[1].tree, change)?));
        let operations = plan.changes().iter().filter(|change| change.is_an_operation());
        let made_up = operations.filter(|change| flows.iter().any(|flow| has_a_made_up_key(change, flow)));
        let made_up_keys = made_up.map(|change| change.address.clone()).collect();
        Self { import_ids: created(plan).filter_map(id).collect(), made_up_keys, versions }
    }
}

/// A key that the files spell out is real, whatever else its `for_each` depends on.
fn has_a_made_up_key(change: &Change, flow: &Flow<'_>) -> bool {
    let block = address::block(&change.address);
    let Some(node) = flow.tree.nodes.get(&block) else { return false };
    let is_made_up =
        |(source, reach): (&ValueSource, &Influence)| *source != ValueSource::Edit && *reach == Influence::Content;
    let is_spelled_out = |key: &str| flow.tree.files.values().any(|text| has_whole(text, key));
    let mut keys = change.address.split('"').skip(1).step_by(2);
    has_token(&change.address)
        || change.address.contains('"')
            && flow.of_repetition(&block, node).iter().any(is_made_up)
            && !keys.all(is_spelled_out)
}

/// Whether the text has the key as a string of its own, or as the name of an entry.
fn has_whole(text: &str, key: &str) -> bool {
    text.match_indices(key).any(|(start, _)| {
        let (before, after) = (&text[..start], &text[start + key.len()..]);
        before.ends_with('"') && after.starts_with('"')
            || before.ends_with([' ', '\t', '\n', '{', ',']) && after.trim_start().starts_with(['=', ':'])
    })
}
