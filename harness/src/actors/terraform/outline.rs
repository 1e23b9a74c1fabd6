//! Tells the emulated account what an apply is going to do, and in what order it must.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use applyrace_aws::ActionEffect;
use applyrace_aws::outline::{ApplyOperation, ApplyOutline, OperationKey, OutlinedResource};
use applyrace_model::json::entries;
use applyrace_model::providers::is_in_aws;
use applyrace_model::type_table::uses;
use applyrace_terraform::{Action, Change, Graph, GraphPhase, Node, Plan};

use super::{Terraform, scoping};
use crate::runner::OperationId;

fn effect_of(change: &Change, phase: GraphPhase) -> ActionEffect {
    match phase {
        GraphPhase::Destroy => ActionEffect::Removes,
        GraphPhase::Apply if change.action == Action::Update => ActionEffect::Changes,
        GraphPhase::Apply => ActionEffect::Adds,
    }
}

/// Returns the mark that each operation's requests are to carry. A plan that changes nothing in AWS needs none.
///
/// If `plan` is a part of `whole`, the other operations of that come after all of its own. Were they left out, what they
/// provide would be taken to be there already.
pub(super) fn marks(
    terraform: &Terraform,
    plan: &Plan,
    graph: Option<&Graph>,
    whole: Option<&Plan>,
) -> HashMap<OperationId, ApplyOperation> {
    let is_in_part: HashSet<&String> =
        plan.changes().iter().filter(|it| it.is_an_operation()).map(|it| &it.address).collect();
    let later = whole
        .iter()
        .flat_map(|whole| whole.changes())
        .filter(|it| it.is_an_operation() && !is_in_part.contains(&it.address));
    let later: Vec<&Change> = later.collect();
    let is_later: HashSet<&str> = later.iter().map(|it| it.earlier_address()).collect();
    let own: Vec<&Change> = plan.all().filter(|it| !is_later.contains(it.earlier_address())).collect();
    if !own.iter().chain(&later).any(|change| is_in_aws(&change.resource_type) && change.is_an_operation()) {
        return HashMap::new();
    }
    let (stored, mut resources, mut ids) = (scoping::stored(terraform), Vec::new(), Vec::new());
    let mut nodes: HashMap<OperationKey, Node> = HashMap::new();
    for (position, change) in own.iter().chain(&later).enumerate() {
        for phase in change.phases().filter(|_| position < own.len()) {
            let key = (position, effect_of(change, phase));
            nodes.extend(graph.and_then(|graph| graph.node(change, phase)).map(|node| (key, node)));
            ids.push((OperationId::new(&change.address, phase == GraphPhase::Destroy), key));
        }
        let block = plan.configuration().resource(&change.block());
        resources.push(OutlinedResource {
            address: terraform.name(&change.address),
            block: applyrace_terraform::address::block(change.earlier_address()),
            resource_type: uses::canonical(&change.resource_type),
            before: change.before.clone(),
            after: change.after.clone(),
            after_unknown: change.after_unknown.clone(),
            arguments: block.iter().flat_map(|it| entries(&it.expressions)).map(|(name, _)| name.clone()).collect(),
            dependencies: plan.stored_dependencies(&change.address).to_vec(),
            effects: change.phases().map(|phase| effect_of(change, phase)).collect(),
            sends_calls: !scoping::is_on_the_store(terraform, &stored, change),
        });
    }
    let must_precede = |first: OperationKey, then: OperationKey| match (graph, nodes.get(&first), nodes.get(&then)) {
        (Some(graph), Some(first), Some(then)) => graph.must_precede(*first, *then),
        _ => first.0 < own.len() && then.0 >= own.len(),
    };
    let outline = Arc::new(ApplyOutline::new(resources, must_precede));
    ids.into_iter().map(|(id, key)| (id, outline.operation(key))).collect()
}
