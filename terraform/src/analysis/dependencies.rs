//! What the tool evaluates before a block. That is also what `-target` takes along with it.

use std::collections::BTreeSet;

use super::expression::{Expr, ValueUse};
use super::{BlockKind, BlockNode, BlockTree};

/// Returns the nodes that a node refers to directly. Where the tool's own rule is finer, this errs on the wide side.
pub(crate) fn direct_needs<'t>(tree: &'t BlockTree, node: &'t BlockNode) -> Vec<&'t String> {
    let mut needs: Vec<&String> = tree.calls_around(node).map(|(address, _)| address).take(1).collect();
    needs.extend(provider_block_of(tree, node));
    for argument in &node.arguments {
        for used in argument.value.uses() {
            needs.extend(nodes_of(tree, &used));
        }
    }
    needs
}

fn nodes_of<'t>(tree: &'t BlockTree, used: &ValueUse<'_>) -> Vec<&'t String> {
    let Some((address, node)) = tree.nodes.get_key_value(used.address) else { return Vec::new() };
    if !matches!(node.kind, BlockKind::Call { .. }) {
        return vec![address];
    }
    // With an index that is computed, the tool waits for the whole module.
    let is_plain = !node.repeats() || used.members.first().is_some_and(|index| matches!(index, Expr::Literal(_)));
    let output = node.attribute_in(used).and_then(|name| tree.nodes.get_key_value(&format!("{address}.output.{name}")));
    match output {
        Some((output, _)) if is_plain && !node.is_a_stub_module() => vec![output],
        _ => tree.under(&format!("{address}.")).map(|(inner, _)| inner).chain([address]).collect(),
    }
}

/// The address of the provider block that a resource gets its settings from.
pub(crate) fn provider_block_of<'t>(tree: &'t BlockTree, node: &'t BlockNode) -> Option<&'t String> {
    let mut name = &node.resource()?.configuration;
    let own = |prefix: &str, name: &str| tree.nodes.get_key_value(&format!("{prefix}provider.{name}"));
    let mut prefix = &node.prefix;
    for (_, call) in tree.calls_around(node) {
        // An empty block in a child module only passes its parent's on.
        if let Some((address, _)) = own(prefix, name).filter(|(_, it)| it.arguments.iter().any(|it| !it.is("alias"))) {
            return Some(address);
        }
        if let BlockKind::Call { providers, .. } = &call.kind {
            name = providers.get(name).unwrap_or(name);
        }
        prefix = &call.prefix;
    }
    own(prefix, name).map(|(address, _)| address)
}

/// Adds to `reached` the node at `address` and all that it needs, directly or not. Returns what is new there.
pub(crate) fn reach_from<'t>(
    tree: &'t BlockTree,
    address: &str,
    reached: &mut BTreeSet<&'t String>,
) -> Vec<&'t String> {
    let (mut new, mut waiting) = (Vec::new(), Vec::from_iter(tree.nodes.get_key_value(address).map(|it| it.0)));
    while let Some(next) = waiting.pop() {
        if reached.insert(next) {
            new.push(next);
            waiting.extend(direct_needs(tree, &tree.nodes[next]));
        }
    }
    new
}

/// Every node, each after all that it needs. A cycle is the tool's to report.
pub(crate) fn nodes_in_order(tree: &BlockTree) -> Vec<(&String, &BlockNode)> {
    let (mut ordered, mut seen) = (Vec::new(), BTreeSet::new());
    let mut waiting: Vec<(&String, bool)> = tree.nodes.keys().map(|address| (address, false)).collect();
    while let Some((address, is_ready)) = waiting.pop() {
        if is_ready {
            ordered.push((address, &tree.nodes[address]));
        } else if seen.insert(address) {
            waiting.push((address, true));
            waiting.extend(direct_needs(tree, &tree.nodes[address]).into_iter().map(|need| (need, false)));
        }
    }
    ordered
}
