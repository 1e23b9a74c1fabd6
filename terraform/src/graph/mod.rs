//! The order of an apply, as `terraform graph -plan=FILE` prints it.

pub(crate) mod dag;
mod dot;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use indexmap::IndexSet;

use self::dag::Dag;
use self::dot::Dot;
use crate::input::{self, Error, Problem};
use crate::plan::{Action, Change, GraphPhase, Plan, address};

/// The apply graph of one plan.
#[derive(Debug)]
pub struct Graph {
    place: String,
    names: IndexSet<String>,
    pub(crate) dag: Dag,
    /// The destroys of deposed objects, by address.
    deposed: HashMap<String, Vec<Node>>,
}

/// An operation, or a bookkeeping node, of one graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node(pub(crate) usize);

impl Graph {
    /// Reads a file, or standard input for `-`.
    pub fn read(path_or_dash: &Path) -> Result<Self, Error> {
        let (name, bytes) = input::read(path_or_dash)?;
        Self::parse(&name, &bytes)
    }

    /// Parses the output of `graph -plan=FILE`. `name` is for messages.
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self, Error> {
        let dot = input::text(bytes).and_then(|text| Dot::parse(&text)).map_err(|problem| problem.at(name))?;
        let dag = Dag::new(dot.names.len(), &dot.edges).ok_or_else(|| Problem::Cycle.at(name))?;
        let mut deposed: HashMap<String, Vec<Node>> = HashMap::new();
        for (index, name) in dot.names.iter().enumerate().filter(|(_, name)| name.ends_with(')')) {
            if let Some((address, _)) = name.rsplit_once(" (destroy deposed ") {
                deposed.entry(address.to_owned()).or_default().push(Node(index));
            }
        }
        Ok(Self { place: name.to_owned(), names: dot.names, dag, deposed })
    }

    /// Refuses a graph whose operations are not those of `plan`. Call it before trusting any order.
    pub fn verify(&self, plan: &Plan) -> Result<(), Error> {
        let mut planned = HashSet::new();
        for change in plan.changes() {
            for phase in change.phases() {
                planned.insert(self.node(change, phase).ok_or_else(|| self.lacks(plan, change, phase))?);
            }
        }
        // A resource that does not change has a node if it has conditions to check.
        let addresses: HashSet<&str> = plan.changes().iter().map(|change| change.address.as_str()).collect();
        let stray = self.nodes().filter(|node| !planned.contains(node)).map(|node| self.name(node)).find(|name| {
            let address = match name.rsplit_once(" (") {
                Some((address, end)) if end.starts_with("destroy") && end.ends_with(')') => address,
                _ => name,
            };
            is_managed_instance(address) && (name.ends_with(" (destroy)") || !addresses.contains(address))
        });
        stray.map_or(Ok(()), |name| Err(Problem::PlanLacks(name.to_owned()).at(&self.place)))
    }

    fn lacks(&self, plan: &Plan, change: &Change, phase: GraphPhase) -> Error {
        let has_any = plan.changes().iter().any(|other| other.phases().any(|phase| self.node(other, phase).is_some()));
        let problem = if has_any { Problem::GraphLacks } else { Problem::GraphIgnoresPlan };
        problem(operation_name(change, phase)).at(&self.place)
    }

    /// The node of one of a change's operations.
    pub fn node(&self, change: &Change, phase: GraphPhase) -> Option<Node> {
        let exact = self.names.get_index_of(&operation_name(change, phase)).map(Node);
        if exact.is_some() || phase == GraphPhase::Apply || change.action != Action::CreateThenDelete {
            return exact;
        }
        // The key of the object that a replacement deposes is made up anew on each run.
        let candidates = self.deposed.get(&change.address)?;
        let create = self.node(change, GraphPhase::Apply)?;
        candidates.iter().copied().find(|&destroy| self.must_precede(create, destroy))
    }

    pub(crate) fn forget_node(&self, change: &Change) -> Option<Node> {
        self.names.get_index_of(&format!("{} (forget)", change.address)).map(Node)
    }

    /// Whether `first` has ended before `then` starts, in every apply.
    pub fn must_precede(&self, first: Node, then: Node) -> bool {
        self.dag.reaches(then.0, first.0)
    }

    /// Every node, each after all that it waits for.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = Node> {
        self.dag.earliest_first().map(Node)
    }

    /// What a node waits for directly. The graph leaves out an edge that a longer path implies.
    pub fn waits_for(&self, node: Node) -> impl Iterator<Item = Node> {
        self.dag.awaited(node.0).iter().copied().map(Node)
    }

    /// Such as `kubernetes_namespace.a (destroy)`.
    pub fn name(&self, node: Node) -> &str {
        &self.names[node.0]
    }
}

fn operation_name(change: &Change, phase: GraphPhase) -> String {
    match (phase, &change.deposed) {
        (GraphPhase::Apply, _) => change.address.clone(),
        (GraphPhase::Destroy, None) => format!("{} (destroy)", change.address),
        (GraphPhase::Destroy, Some(key)) => format!("{} (destroy deposed {key})", change.address),
    }
}

fn is_managed_instance(name: &str) -> bool {
    const BOOKKEEPING: [&str; 8] = ["var", "local", "output", "provider", "module", "meta", "check", "provisioner"];
    let block = address::block(name);
    let mut parts = &block.split('.').collect::<Vec<_>>()[..];
    while let ["module", _, rest @ ..] = parts {
        parts = rest;
    }
    !block.contains(' ') && matches!(parts, [kind, _] if !BOOKKEEPING.contains(kind))
}
