//! What the tool evaluates before a block. That is also what `-target` takes along with it.

use std::collections::BTreeSet;

use super::expression::{Expr, Use};
use super::{Kind, Node, Tree};

impl Tree {
    /// The nodes that one refers to itself. Where the tool's own rule is finer, this errs on the wide side.
    pub(crate) fn needs<'t>(&'t self, node: &'t Node) -> Vec<&'t String> {
        let mut needs: Vec<&String> = self.calls_around(node).map(|(address, _)| address).take(1).collect();
        needs.extend(self.provider_of(node));
        for argument in &node.arguments {
            for used in argument.value.uses() {
                needs.extend(self.nodes_of(&used));
            }
        }
        needs
    }

    fn nodes_of(&self, used: &Use<'_>) -> Vec<&String> {
        let Some((address, node)) = self.nodes.get_key_value(used.address) else { return Vec::new() };
        if !matches!(node.kind, Kind::Call { .. }) {
            return vec![address];
        }
        // With an index that is computed, the tool waits for the whole module.
        let is_plain = !node.repeats() || used.members.first().is_some_and(|index| matches!(index, Expr::Literal(_)));
        let output =
            node.attribute_in(used).and_then(|name| self.nodes.get_key_value(&format!("{address}.output.{name}")));
        match output {
            Some((output, _)) if is_plain && !node.is_a_stub_module() => vec![output],
            _ => self.under(&format!("{address}.")).map(|(inner, _)| inner).chain([address]).collect(),
        }
    }

    /// The address of the provider block that a resource gets its settings from.
    pub(crate) fn provider_of<'t>(&'t self, node: &'t Node) -> Option<&'t String> {
        let mut name = &node.resource()?.configuration;
        let own = |prefix: &str, name: &str| self.nodes.get_key_value(&format!("{prefix}provider.{name}"));
        let mut prefix = &node.prefix;
        for (_, call) in self.calls_around(node) {
            // An empty block in a child module only passes its parent's on.
            if let Some((address, _)) =
                own(prefix, name).filter(|(_, it)| it.arguments.iter().any(|it| !it.is("alias")))
            {
                return Some(address);
            }
            if let Kind::Call { providers, .. } = &call.kind {
                name = providers.get(name).unwrap_or(name);
            }
            prefix = &call.prefix;
        }
        own(prefix, name).map(|(address, _)| address)
    }

    /// Adds to `reached` the node at `address` and all that it needs, directly or not. Returns what is new there.
    pub(crate) fn reach<'t>(&'t self, address: &str, reached: &mut BTreeSet<&'t String>) -> Vec<&'t String> {
        let (mut new, mut waiting) = (Vec::new(), Vec::from_iter(self.nodes.get_key_value(address).map(|it| it.0)));
        while let Some(next) = waiting.pop() {
            if reached.insert(next) {
                new.push(next);
                waiting.extend(self.needs(&self.nodes[next]));
            }
        }
        new
    }

    /// Every node, each after all that it needs. A cycle is the tool's to report.
    pub(crate) fn in_order(&self) -> Vec<(&String, &Node)> {
        let (mut ordered, mut seen) = (Vec::new(), BTreeSet::new());
        let mut waiting: Vec<(&String, bool)> = self.nodes.keys().map(|address| (address, false)).collect();
        while let Some((address, is_ready)) = waiting.pop() {
            if is_ready {
                ordered.push((address, &self.nodes[address]));
            } else if seen.insert(address) {
                waiting.push((address, true));
                waiting.extend(self.needs(&self.nodes[address]).into_iter().map(|need| (need, false)));
            }
        }
        ordered
    }
}
