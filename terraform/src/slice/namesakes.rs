//! Whether a cloud resource that the check cannot identify may be one that the plan destroys.

use std::collections::HashMap;

use serde_json::Value;

use crate::graph::Graph;
use crate::object::table::{self, TypeShape};
use crate::plan::{Action, Change, GraphPhase, Plan};

/// The attributes by which types outside the table commonly name their object.
const NAMES: [&str; 5] = ["name", "bucket", "identifier", "function_name", "cluster_identifier"];
/// With more candidates than this, one is taken to fit.
const MOST_CANDIDATES: usize = 64;

/// The destroyed resources by type, and by each of their attributes that is a string.
pub(super) struct Destroyed<'a>(HashMap<(&'a str, Option<StringAttribute<'a>>), Vec<&'a Change>>);

/// An attribute and its value.
type StringAttribute<'a> = (&'a str, &'a str);

impl<'a> Destroyed<'a> {
    pub(super) fn new(plan: &'a Plan) -> Self {
        let mut index: HashMap<_, Vec<_>> = HashMap::new();
        for change in plan.changes().iter().filter(|change| change.action.destroys()) {
            // With no name to say otherwise, a resource that is replaced is taken to keep its own object.
            let leaves = change.action == Action::Delete;
            let keys = strings(&change.before).filter(|(attribute, _)| leaves || NAMES.contains(attribute));
            for key in keys.map(Some).chain(leaves.then_some(None)) {
                index.entry((change.resource_type.as_str(), key)).or_default().push(change);
            }
        }
        Self(index)
    }

    /// Whether it is created with no wait for the destroy of one that agrees with all that is known of its name.
    pub(super) fn may_race(&self, graph: &Graph, change: &'a Change) -> bool {
        if !change.action.creates() {
            return false;
        }
        let Some(create) = graph.node(change, GraphPhase::Apply) else { return false };
        let Some(keys) = keys(change) else { return false };
        let having = |key| self.0.get(&(change.resource_type.as_str(), key)).map_or(&[][..], Vec::as_slice);
        let lists = keys.iter().map(|&key| having(Some(key)));
        let candidates = lists.min_by_key(|list| list.len()).unwrap_or_else(|| having(None));
        let races = |old: &&Change| {
            keys.iter().all(|&(attribute, value)| old.before[attribute] == value)
                && graph.node(old, GraphPhase::Destroy).is_some_and(|destroy| !graph.must_precede(destroy, create))
        };
        candidates.len() > MOST_CANDIDATES || candidates.iter().any(races)
    }
}

/// What is known of its name. With no name to go by, only a resource that is the same in all else is a namesake.
fn keys(change: &Change) -> Option<Vec<StringAttribute<'_>>> {
    let among = |names: &[&str]| strings(&change.after).filter(|(name, _)| names.contains(name)).collect::<Vec<_>>();
    match table::shape(&change.resource_type) {
        Some(TypeShape::Aws(row)) => Some(among(&row.keys.iter().map(String::as_str).collect::<Vec<_>>())),
        _ => {
            let named = NAMES.iter().map(|name| among(&[name])).find(|keys| !keys.is_empty());
            Some(named.unwrap_or_else(|| strings(&change.after).collect())).filter(|keys| !keys.is_empty())
        }
    }
}

fn strings(attributes: &Value) -> impl Iterator<Item = StringAttribute<'_>> {
    let all = attributes.as_object().into_iter().flatten();
    all.filter_map(|(name, value)| Some((name.as_str(), value.as_str().filter(|text| !text.is_empty())?)))
}
