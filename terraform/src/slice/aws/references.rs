//! The emulator makes up ids of its own, so an argument that holds another resource's id has to refer to that resource.
//!
//! A reference is also an edge, which the user's configuration may lack. So after the change, an earlier resource's id
//! is read from a `terraform_data` that holds them all and never changes.

use std::collections::{BTreeMap, HashMap};

use applyrace_model::json::{items, text};
use serde_json::{Value, json};

use super::name_of;
use super::select::HANDLES;
use crate::graph::Graph;
use crate::plan::{Change, GraphPhase, Plan, Side, address};

/// The name of that `terraform_data`.
pub(in crate::slice) const KNOWN: &str = "known";
/// The only key of an object that stands for a reference. No attribute has such a name.
const MARK: &str = "applyrace reference";

/// How a reference is written in one block.
#[derive(Clone, Copy)]
pub(in crate::slice) enum ReferenceSpelling {
    Before,
    After,
    /// In a block with no instances, which must depend on nothing.
    Constant,
}

/// If `value` is a reference: the template for it, or the constant.
pub(in crate::slice) fn spelt(value: &Value, spelling: ReferenceSpelling) -> Option<&Value> {
    value.get(MARK).map(|all| &all[spelling as usize])
}

pub(super) struct References<'p> {
    plan: &'p Plan,
    graph: &'p Graph,
    changes: &'p [&'p Change],
    /// By an id or an ARN: the index of the resource that has it, and the attribute.
    owners: HashMap<&'p str, (usize, &'static str)>,
    pub(super) known: BTreeMap<String, Value>,
}

impl<'p> References<'p> {
    pub(super) fn new(plan: &'p Plan, graph: &'p Graph, changes: &'p [&'p Change]) -> Self {
        // A bucket's policy has the bucket's id too. The owner is the one with an ARN, or else the shortest type.
        let mut by_rank: Vec<usize> = (0..changes.len()).collect();
        by_rank.sort_by_key(|&index| {
            (changes[index].before["arn"].is_string(), std::cmp::Reverse(changes[index].resource_type.len()))
        });
        let handles = |index: usize| {
            HANDLES.iter().filter_map(move |name| Some((changes[index].before[name].as_str()?, (index, *name))))
        };
        Self { plan, graph, changes, owners: by_rank.into_iter().flat_map(handles).collect(), known: BTreeMap::new() }
    }

    /// For a string in an argument of `user`.
    pub(super) fn earlier_reference(&mut self, user: &Change, given: &str) -> Option<Value> {
        let &(index, attribute) = self.owners.get(given)?;
        let owner = self.changes[index];
        let is_a_name =
            ["name", "bucket", "function_name", "identifier"].iter().any(|name| owner.before[name] == given);
        if is_a_name
            || owner.address == user.address
            || self.plan.stored_dependencies(&owner.address).contains(&user.block())
        {
            return None;
        }
        let (key, name) = (format!("{attribute}_{index}"), name_of(owner, index, Side::Before));
        let direct = format!("${{{}.{name}_before.{attribute}}}", owner.resource_type);
        self.known.insert(key.clone(), direct.as_str().into());
        Some(json!({MARK: [direct, format!("${{terraform_data.{KNOWN}.output.{key}}}"), given]}))
    }

    /// For an argument that is known only after the apply. `None` unless just one of the resources before it can be
    /// meant.
    pub(super) fn to_new(&self, user: &Change, argument: &str, expression: &Value) -> Option<Vec<Value>> {
        let node = self.graph.node(user, GraphPhase::Apply)?;
        let precedes = |other: &Change| {
            self.graph.node(other, GraphPhase::Apply).is_some_and(|it| self.graph.must_precede(it, node))
        };
        let earlier = self
            .changes
            .iter()
            .enumerate()
            .filter(|(_, it)| it.action.creates() && it.address != user.address && precedes(it));
        let module = &user.address[..user.address.rfind(&format!("{}.", user.resource_type))?];
        // Each reference is followed by its own prefixes, so the first has the attribute.
        let direct = |other: &Change| {
            let own = address::block(other.address.strip_prefix(module)?) + ".";
            items(&expression["references"])
                .iter()
                .find_map(|it| Some(address::block(text(it)).strip_prefix(&own)?.to_owned()))
        };
        let mut meant: Vec<_> = earlier.clone().filter_map(|(index, it)| Some((index, *it, direct(it)?))).collect();
        if meant.is_empty() {
            let (stem, attribute) = by_convention(argument);
            let fits = |it: &Change| {
                (0..stem.len())
                    .any(|at| is_word_start(stem, at) && it.resource_type.ends_with(&format!("_{}", &stem[at..])))
            };
            meant = earlier.filter(|(_, it)| fits(it)).map(|(index, it)| (index, *it, attribute.to_owned())).collect();
        }
        if meant.len() > 1 && !argument.ends_with('s') {
            meant.retain(|(_, other, _)| instance_key(&other.address) == instance_key(&user.address));
        }
        let is_plain = |attribute: &str| attribute.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let is_sure = (meant.len() == 1 || (meant.len() > 1 && argument.ends_with('s')))
            && meant.iter().all(|it| is_plain(&it.2));
        let reference = |(index, other, attribute): (usize, &Change, String)| {
            let template = format!("${{{}.{}.{attribute}}}", other.resource_type, name_of(other, index, Side::After));
            json!({MARK: [null, template, null]})
        };
        is_sure.then(|| meant.into_iter().map(reference).collect())
    }
}

fn is_word_start(text: &str, at: usize) -> bool {
    at == 0 || text.as_bytes()[at - 1] == b'_'
}

fn instance_key(address: &str) -> &str {
    match address.rfind('[') {
        Some(at) if address.ends_with(']') => &address[at..],
        _ => "",
    }
}

/// What an argument such as `subnet_ids` names, and by which of its attributes.
fn by_convention(argument: &str) -> (&str, &'static str) {
    let singular = argument.trim_end_matches('s');
    let endings = [("_arn", "arn"), ("_id", "id"), ("_url", "url"), ("_name", "name")];
    endings
        .into_iter()
        .find_map(|(ending, attribute)| Some((singular.strip_suffix(ending)?, attribute)))
        .unwrap_or((singular, "id"))
}
