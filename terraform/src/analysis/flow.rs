//! Follows placeholders and edits forwards, to each argument whose value they can bear on.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use applyrace_model::resource_types::{CALLER_IDENTITY, Mode, is_a_command, only_computes};

use super::dependencies::nodes_in_order;
use super::expression::{Expr, ValueUse};
use super::{Argument, BlockKind, BlockNode, BlockTree, RealResults, WORKSPACE};

/// Where a value that is not the real one comes from, or a difference between the two sides.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ValueSource {
    /// A variable of the root, by its name.
    Variable(String),
    Workspace,
    /// A data source or an ephemeral resource, by its address.
    LookUp(String),
    /// A resource of a stub provider, or a command that is not run.
    Stub(String),
    /// A module that cannot be had.
    Module(String),
    /// An expression that cannot be evaluated here.
    Expression(String),
    /// What a server sets on a resource. It is made up in the dry pass, and real in a race.
    Generated,
    /// An argument that the change edits.
    Edit,
}

impl ValueSource {
    pub(crate) fn is_a_placeholder(&self) -> bool {
        !matches!(self, Self::Generated | Self::Edit)
    }
}

impl fmt::Display for ValueSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Variable(name) => write!(f, "var.{name}"),
            Self::Workspace => f.write_str(WORKSPACE),
            Self::LookUp(it) | Self::Stub(it) | Self::Module(it) | Self::Expression(it) => f.write_str(it),
            Self::Generated => f.write_str("a generated value"),
            Self::Edit => f.write_str("an edit"),
        }
    }
}

/// How a source bears on a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Influence {
    /// The source is a part of the value.
    Content,
    /// The source decides between branches on the way.
    Choice,
}

pub(crate) type Taint = BTreeMap<ValueSource, Influence>;

/// The sources that the tree itself does not show.
pub(crate) trait ExtraSources {
    /// For a variable of the root, or the workspace.
    fn of_input(&self, address: &str) -> Vec<ValueSource>;
    fn of_argument(&self, address: &str, argument: &Argument) -> Vec<ValueSource>;
    /// The results of data sources that are no placeholders.
    fn real_results(&self) -> RealResults {
        RealResults::default()
    }
}

/// The sources of every value of one tree.
pub(crate) struct Flow<'t> {
    pub(crate) tree: &'t BlockTree,
    /// One for each of a node's arguments.
    arguments: HashMap<&'t str, Vec<Taint>>,
    /// The sources of the inputs, and of the collections whose `for_each` is a source itself.
    own: HashMap<&'t str, Vec<ValueSource>>,
    real_results: RealResults,
}

fn add(taint: &mut Taint, more: &Taint, least: Influence) {
    for (source, reach) in more {
        let known = taint.entry(source.clone()).or_insert(least);
        *known = (*known).max(*reach).max(least);
    }
}

fn as_content(sources: impl IntoIterator<Item = ValueSource>) -> Taint {
    sources.into_iter().map(|source| (source, Influence::Content)).collect()
}

impl<'t> Flow<'t> {
    pub(crate) fn of(tree: &'t BlockTree, sources: &dyn ExtraSources) -> Self {
        let mut flow =
            Self { tree, arguments: HashMap::new(), own: HashMap::new(), real_results: sources.real_results() };
        for (address, node) in nodes_in_order(tree) {
            if node.prefix.is_empty() && (matches!(node.kind, BlockKind::Variable { .. }) || address == WORKSPACE) {
                flow.own.insert(address, sources.of_input(address));
            }
            let mut taints = Vec::new();
            for argument in &node.arguments {
                let own = sources.of_argument(address, argument);
                if let (Expr::Reference(collection), "for_each") = (&argument.value, argument.name()) {
                    let placeholders = own.iter().filter(|source| source.is_a_placeholder()).cloned();
                    flow.own.entry(collection).or_default().extend(placeholders);
                }
                let mut taint = as_content(own);
                add(&mut taint, &flow.of_expression(&argument.value), Influence::Content);
                taints.push(taint);
            }
            flow.arguments.insert(address, taints);
        }
        flow
    }

    pub(crate) fn of_expression(&self, expression: &Expr) -> Taint {
        let mut taint = Taint::new();
        for used in expression.uses() {
            add(&mut taint, &self.of_use(&used), if used.chooses { Influence::Choice } else { Influence::Content });
        }
        taint
    }

    fn of_use(&self, used: &ValueUse<'_>) -> Taint {
        let (address, Some(node)) = (used.address, self.tree.nodes.get(used.address)) else { return Taint::new() };
        let attribute = node.attribute_in(used);
        let (mut taint, own) = match &node.kind {
            BlockKind::Call { stub: Some(_), .. } => (Taint::new(), Some(ValueSource::Module(address.to_owned()))),
            BlockKind::Call { .. } => {
                let mut taint = self.of_arguments(address, |it| attribute.is_none() && it.repeats_block());
                let start = format!("{address}.output.");
                for (output, _) in self.tree.under(&start) {
                    if attribute.is_none_or(|name| output[start.len()..] == *name) {
                        add(&mut taint, &self.of_arguments(output, |it| it.is("value")), Influence::Content);
                    }
                }
                (taint, None)
            }
            BlockKind::Resource(resource) if resource.mode != Mode::Managed => {
                let is_computed = only_computes(&resource.type_name) && resource.type_name != CALLER_IDENTITY;
                let members = used.members.iter().skip(usize::from(node.repeats()));
                let path: Vec<&str> = members.map_while(|member| member.as_text()).collect();
                let is_known = !resource.is_stub && is_computed || self.real_results.confirm(address, &path);
                let taint = self.of_arguments(address, Argument::is_for_provider);
                (taint, (!is_known).then(|| ValueSource::LookUp(address.to_owned())))
            }
            BlockKind::Resource(resource) => match attribute {
                Some(name) if node.sets(name) => {
                    (self.of_arguments(address, |it| it.path[0] == name), Some(ValueSource::Generated))
                }
                _ => {
                    let is_made_up = resource.is_stub || is_a_command(&resource.type_name, Mode::Managed);
                    let own = if is_made_up { ValueSource::Stub(address.to_owned()) } else { ValueSource::Generated };
                    (self.of_arguments(address, |it| attribute.is_none() && it.repeats_block()), Some(own))
                }
            },
            _ => (self.of_arguments(address, |it| it.is("value")), None),
        };
        let own = own.into_iter().chain(self.own.get(address).into_iter().flatten().cloned());
        add(&mut taint, &as_content(own), Influence::Content);
        taint
    }

    /// The sources that an input or a collection is itself.
    pub(super) fn own_sources(&self, address: &str) -> impl Iterator<Item = &ValueSource> {
        self.own.get(address).into_iter().flatten()
    }

    /// Each argument of a node, with its sources.
    pub(crate) fn arguments(&self, address: &str) -> impl Iterator<Item = (&'t Argument, &Taint)> {
        let arguments = self.tree.nodes.get(address).into_iter().flat_map(|node| &node.arguments);
        arguments.zip(self.arguments.get(address).into_iter().flatten())
    }

    /// The sources of some of a node's arguments together.
    pub(crate) fn of_arguments(&self, address: &str, is_wanted: impl Fn(&Argument) -> bool) -> Taint {
        let mut all = Taint::new();
        for (_, taint) in self.arguments(address).filter(|(argument, _)| is_wanted(argument)) {
            add(&mut all, taint, Influence::Content);
        }
        all
    }

    /// The sources of how many instances a block has, with those of the modules that it is in.
    pub(crate) fn of_repetition(&self, address: &str, node: &BlockNode) -> Taint {
        let mut all = self.of_arguments(address, Argument::repeats_block);
        for (call, _) in self.tree.calls_around(node) {
            add(&mut all, &self.of_arguments(call, Argument::repeats_block), Influence::Content);
        }
        all
    }
}
