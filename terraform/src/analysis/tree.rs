//! The blocks and values of a root and of all its modules, by their full addresses.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use applyrace_model::resource_types::Mode;
use applyrace_model::shape::{Outline, Shape};

use super::constants::sort_of;
use super::expression::{Expr, ValueUse};

/// The address of `terraform.workspace`.
pub(crate) const WORKSPACE: &str = "terraform.workspace";

/// The arguments and blocks that the tool reads itself, whatever the type.
const META: [&str; 7] = ["count", "for_each", "depends_on", "provider", "lifecycle", "provisioner", "connection"];

/// One working copy, as the tool will read it.
#[derive(Debug, Default)]
pub struct BlockTree {
    /// An address has no instance keys: `module.a.aws_vpc.main`, `module.a.var.name`, `provider.aws.east`.
    pub(crate) nodes: BTreeMap<String, BlockNode>,
    /// The text of each file in the native syntax.
    pub(crate) files: BTreeMap<Arc<Path>, String>,
    /// The `from` and the `to` of each `moved` block in the native syntax, after the address of its module.
    pub(crate) moves: Vec<[String; 2]>,
}

#[derive(Debug)]
pub(crate) struct BlockNode {
    pub(crate) kind: BlockKind,
    /// The address of the node's module, such as `module.a.`.
    pub(crate) prefix: String,
    /// The arguments, with those of the nested blocks. A variable, a local and an output have theirs under `value`.
    pub(crate) arguments: Vec<Argument>,
    /// The nested blocks. The one with an empty path is the node's own block.
    pub(crate) blocks: Vec<(Vec<String>, Option<FileSpan>)>,
}

#[derive(Debug)]
pub(crate) enum BlockKind {
    Resource(DeclaredResource),
    Variable {
        declared: Shape,
        has_default: bool,
        is_sensitive: bool,
    },
    /// A local, an output, or a collection that is iterated.
    Value,
    /// With the parent's configuration for each of the module's providers.
    Call {
        stub: Option<PathBuf>,
        providers: BTreeMap<String, String>,
    },
    /// With the address of the block that it imports into.
    Import(String),
    /// A provider block, an action, or the workspace.
    Other,
}

#[derive(Debug)]
pub(crate) struct DeclaredResource {
    pub(crate) mode: Mode,
    pub(crate) type_name: String,
    /// The provider's source address, with the host.
    pub(crate) provider: String,
    pub(crate) is_stub: bool,
    /// As its module calls it, such as `aws.east`.
    pub(crate) configuration: String,
    /// The folder of its module.
    pub(crate) dir: PathBuf,
}

#[derive(Clone, Debug)]
pub(crate) struct Argument {
    /// The nested blocks that it is in, and its name.
    pub(crate) path: Vec<String>,
    pub(crate) value: Expr,
    /// Known only in the native syntax.
    pub(crate) place: Option<FileSpan>,
}

#[derive(Clone, Debug)]
pub(crate) struct FileSpan {
    pub(crate) file: Arc<Path>,
    pub(crate) lines: RangeInclusive<usize>,
    pub(crate) whole: Range<usize>,
    /// The bytes of an argument's expression.
    pub(crate) value: Range<usize>,
}

impl Argument {
    pub(crate) fn name(&self) -> &str {
        self.path.last().map_or("", String::as_str)
    }

    pub(crate) fn is(&self, name: &str) -> bool {
        self.path == [name]
    }

    /// Whether it says how many instances its block has.
    pub(crate) fn repeats_block(&self) -> bool {
        self.is("count") || self.is("for_each")
    }

    /// Whether a provider gets it. The `for_each` of a dynamic block is the tool's.
    pub(crate) fn is_for_provider(&self) -> bool {
        self.path.first().is_some_and(|first| !META.contains(&first.as_str())) && self.name() != "for_each"
    }

    /// The path of the `validation`, `precondition` or `postcondition` block that it is in.
    pub(crate) fn check_block(&self) -> Option<&[String]> {
        let (_, blocks) = self.path.split_last()?;
        let names: Vec<&str> = blocks.iter().map(String::as_str).collect();
        matches!(names[..], ["validation" | "precondition"] | ["lifecycle", "precondition" | "postcondition"])
            .then_some(blocks)
    }
}

impl BlockNode {
    pub(crate) fn new(kind: BlockKind, prefix: &str) -> Self {
        Self { kind, prefix: prefix.to_owned(), arguments: Vec::new(), blocks: Vec::new() }
    }

    pub(crate) fn resource(&self) -> Option<&DeclaredResource> {
        if let BlockKind::Resource(resource) = &self.kind { Some(resource) } else { None }
    }

    pub(crate) fn is_managed(&self) -> bool {
        self.resource().is_some_and(|resource| resource.mode == Mode::Managed)
    }

    pub(crate) fn is_a_stub_module(&self) -> bool {
        matches!(self.kind, BlockKind::Call { stub: Some(_), .. })
    }

    pub(crate) fn repeats(&self) -> bool {
        self.arguments.iter().any(Argument::repeats_block)
    }

    /// Returns the expression of a variable, a local or an output.
    pub(crate) fn value(&self) -> Option<&Expr> {
        let has_one = matches!(self.kind, BlockKind::Variable { .. } | BlockKind::Value);
        self.arguments.iter().find(|argument| has_one && argument.is("value")).map(|argument| &argument.value)
    }

    /// Whether it has an argument or a nested block of this name.
    pub(crate) fn sets(&self, name: &str) -> bool {
        self.arguments.iter().any(|argument| argument.path.first().is_some_and(|first| first == name))
    }

    /// The attribute or the output that a use of it reads, if that is plain to see.
    pub(crate) fn attribute_in<'e>(&self, used: &ValueUse<'e>) -> Option<&'e str> {
        used.members.get(usize::from(self.repeats()))?.as_text()
    }
}

impl BlockTree {
    /// The nodes whose addresses start so.
    pub(crate) fn under<'t>(&'t self, start: &str) -> impl Iterator<Item = (&'t String, &'t BlockNode)> + use<'t> {
        let start = start.to_owned();
        self.nodes.range(start.clone()..).take_while(move |(address, _)| address.starts_with(&start))
    }

    /// The module calls that a node is in, the innermost first.
    pub(crate) fn calls_around<'t>(&'t self, node: &'t BlockNode) -> impl Iterator<Item = (&'t String, &'t BlockNode)> {
        let call_of = |node: &BlockNode| self.nodes.get_key_value(node.prefix.strip_suffix('.')?);
        std::iter::successors(call_of(node), move |(_, call)| call_of(call))
    }

    /// The root module's variables, by name.
    pub(crate) fn variables(&self) -> impl Iterator<Item = (&str, &BlockNode)> {
        self.under("var.").map(|(address, node)| (&address["var.".len()..], node))
    }

    /// The addresses of the module calls that are stubs.
    pub(crate) fn stub_modules(&self) -> impl Iterator<Item = &String> {
        self.nodes.iter().filter(|(_, node)| node.is_a_stub_module()).map(|(address, _)| address)
    }

    /// The types that it uses of providers that are run, each with the provider's address.
    pub fn real_types(&self) -> impl Iterator<Item = (&str, Mode, &str)> {
        let resources = self.nodes.values().filter_map(BlockNode::resource).filter(|resource| !resource.is_stub);
        resources.map(|resource| (resource.provider.as_str(), resource.mode, resource.type_name.as_str()))
    }

    /// Takes note that a modelled provider runs, and so is no stub.
    pub(crate) fn note_running(&mut self, provider: &str) {
        for node in self.nodes.values_mut() {
            if let BlockKind::Resource(resource) = &mut node.kind {
                resource.is_stub &= resource.provider != provider;
            }
        }
    }

    /// Makes stubs of the blocks of these types.
    pub fn stub_types(&mut self, types: &BTreeSet<(Mode, String)>) {
        for node in self.nodes.values_mut() {
            if let BlockKind::Resource(resource) = &mut node.kind {
                resource.is_stub |= types.contains(&(resource.mode, resource.type_name.clone()));
            }
        }
    }

    /// Adds what it gives to each type that is a stub, by the provider's address.
    pub(crate) fn outline_stubs(&self, stubs: &mut BTreeMap<String, BTreeMap<(Mode, String), Outline>>) {
        for node in self.nodes.values() {
            let Some(resource) = node.resource().filter(|resource| resource.is_stub) else { continue };
            let types = stubs.entry(resource.provider.clone()).or_default();
            let outline = types.entry((resource.mode, resource.type_name.clone())).or_default();
            for (path, _) in
                node.blocks.iter().filter(|(path, _)| path.first().is_some_and(|it| !META.contains(&&**it)))
            {
                nested(outline, path);
            }
            for argument in node.arguments.iter().filter(|argument| argument.is_for_provider()) {
                let sort = sort_of(self, argument.name(), &argument.value);
                let known =
                    nested(outline, &argument.path[..argument.path.len() - 1]).arguments.entry(argument.name().into());
                let known = known.or_default();
                *known = sort.max(*known);
            }
            let ignored = node.arguments.iter().filter(|argument| argument.path == ["lifecycle", "ignore_changes"]);
            for path in ignored.flat_map(|argument| argument.value.walk()).filter_map(Expr::as_text) {
                let mut names: Vec<String> = path.split('.').map(str::to_owned).collect();
                let mut within = &mut *outline;
                while names.len() > 1 && within.blocks.contains_key(&names[0]) {
                    within = within.blocks.entry(names.remove(0)).or_default();
                }
                within.arguments.entry(names.remove(0)).or_default();
            }
        }
    }
}

fn nested<'o>(outline: &'o mut Outline, path: &[String]) -> &'o mut Outline {
    path.iter().fold(outline, |outline, name| outline.blocks.entry(name.clone()).or_default())
}
