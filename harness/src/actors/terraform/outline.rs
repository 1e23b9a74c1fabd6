//! Tells the emulated account what an apply is going to do, and in what order it must.

use std::collections::HashMap;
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
pub(super) fn marks(terraform: &Terraform, plan: &Plan, graph: Option<&Graph>) -> HashMap<OperationId, ApplyOperation> {
    if !plan.changes().iter().any(|change| is_in_aws(&change.resource_type) && change.is_an_operation()) {
        return HashMap::new();
    }
    let (stored, mut resources, mut ids) = (scoping::stored(terraform), Vec::new(), Vec::new());
    let mut nodes: HashMap<OperationKey, Node> = HashMap::new();
    for (position, change) in plan.all().enumerate() {
        for phase in change.phases() {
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
    let must_precede = |first, then| match (graph, nodes.get(&first), nodes.get(&then)) {
        (Some(graph), Some(first), Some(then)) => graph.must_precede(*first, *then),
        _ => false,
    };
    let outline = Arc::new(ApplyOutline::new(resources, must_precede));
    ids.into_iter().map(|(id, key)| (id, outline.operation(key))).collect()
}
