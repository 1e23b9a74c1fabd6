//! Reads a working copy's files into a [`BlockTree`].

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use applyrace_model::resource_types::Mode;
use applyrace_model::shape::{Shape, Sort};
use applyrace_model::{Tool, providers};
use hcl_edit::Span;
use hcl_edit::expr::{Expression, ObjectKey};
use hcl_edit::structure::{Attribute, Block, Body};

use super::expression::{Binding, Expr, Lowering, dotted};
use super::tree::DeclaredResource;
use super::{Argument, BlockKind, BlockNode, BlockTree, FileSpan, WORKSPACE, json};
use crate::error::{FolderError, unreadable};
use crate::files::names::{files_in_order, is_a_stub_folder};
use crate::hcl::{parse_native, with_parser_stack};
use crate::source::provider::ProviderSource;

struct ParsedFile {
    path: Arc<Path>,
    text: String,
    line_ends: Vec<usize>,
    body: Body,
    is_native: bool,
}

/// `modules` has the folder of each module, the root too, by its prefix.
pub(crate) fn read_tree(modules: &BTreeMap<String, PathBuf>, tool: Tool) -> Result<BlockTree, FolderError> {
    let read = || {
        let (mut tree, mut parsed) = (BlockTree::default(), HashMap::new());
        tree.nodes.insert(WORKSPACE.to_owned(), BlockNode::new(BlockKind::Other, ""));
        // A parent comes before its children, so their variables find what it passes to them.
        let mut passed = BTreeMap::new();
        for (prefix, dir) in modules {
            if !parsed.contains_key(dir) {
                let files = files_in_order(dir, tool).into_iter().map(ParsedFile::read);
                parsed.insert(dir, files.collect::<Result<Vec<_>, _>>()?);
            }
            let lowering = Lowering::within(prefix);
            let mut reader = Reader { tree: &mut tree, passed: &mut passed, modules, dir, lowering, tool };
            reader.module(&parsed[dir]);
        }
        let native = parsed.into_values().flatten().filter(|file| file.is_native);
        tree.files = native.map(|file| (file.path, file.text)).collect();
        Ok(tree)
    };
    let root = modules.get("").cloned().unwrap_or_default();
    with_parser_stack(read).unwrap_or_else(|cause| Err(FolderError::Syntax { file: root.clone(), copy: root, cause }))
}

impl ParsedFile {
    fn read(path: PathBuf) -> Result<Self, FolderError> {
        let bytes = fs::read(&path).map_err(unreadable(&path))?;
        let text = encoding_rs::UTF_8.decode_with_bom_removal(&bytes).0.into_owned();
        let is_native = path.extension().is_none_or(|extension| extension != "json");
        let body = if is_native {
            parse_native(&text)
        } else {
            serde_json::from_str(&text).map(|json| json::body("", &json)).map_err(|cause| cause.to_string())
        };
        let body = body.map_err(|cause| FolderError::Syntax { file: path.clone(), copy: path.clone(), cause })?;
        let line_ends = text.match_indices('\n').map(|(at, _)| at).collect();
        Ok(Self { path: path.into(), text, line_ends, body, is_native })
    }

    fn place(&self, whole: Option<Range<usize>>, value: Option<Range<usize>>) -> Option<FileSpan> {
        let line = |at: usize| self.line_ends.partition_point(|&end| end < at) + 1;
        let (whole, value) = (whole?, value.unwrap_or_default());
        self.is_native.then(|| FileSpan {
            file: self.path.clone(),
            lines: line(whole.start)..=line(whole.end),
            whole,
            value,
        })
    }
}

/// Reads one call of one module.
struct Reader<'r> {
    tree: &'r mut BlockTree,
    /// What each call gives to a variable, by the variable's address.
    passed: &'r mut BTreeMap<String, Argument>,
    modules: &'r BTreeMap<String, PathBuf>,
    dir: &'r Path,
    lowering: Lowering,
    tool: Tool,
}

impl Reader<'_> {
    fn module(&mut self, files: &[ParsedFile]) {
        let mut sources = BTreeMap::new();
        let settings = files.iter().flat_map(|file| file.body.get_blocks("terraform"));
        for block in settings.flat_map(|settings| settings.body.get_blocks("required_providers")) {
            for entry in block.body.attributes() {
                let source =
                    self.lowering.lower(&entry.value).entry("source").and_then(Expr::as_text).map(str::to_owned);
                sources.extend(source.map(|source| (entry.key.as_str().to_owned(), source)));
            }
        }
        for file in files {
            for block in file.body.blocks() {
                self.block(file, block, &sources);
            }
        }
        for (address, collection) in std::mem::take(&mut self.lowering.collections) {
            let arguments = vec![Argument { path: vec!["value".to_owned()], value: collection, place: None }];
            self.tree.nodes.entry(address).or_insert(BlockNode { arguments, ..BlockNode::new(BlockKind::Value, "") });
        }
    }

    fn block(&mut self, file: &ParsedFile, block: &Block, sources: &BTreeMap<String, String>) {
        let prefix = self.lowering.prefix.clone();
        let labels: Vec<&str> = block.labels.iter().map(|label| label.as_str()).collect();
        let bare = |name: &str| block.body.get_attribute(name).map(|attribute| dotted(&attribute.value));
        let (name, kind) = match (block.ident.as_str(), &labels[..]) {
            ("locals", []) => return self.locals(file, block),
            ("moved", []) => {
                let written = |name| block.body.get_attribute(name).map(|it| it.value.to_string()).unwrap_or_default();
                return self.tree.moves.push(["from", "to"].map(|name| format!("{prefix}{}", written(name).trim())));
            }
            (ident @ ("resource" | "data" | "ephemeral"), [type_name, name]) => {
                let (mode, start) = match ident {
                    "resource" => (Mode::Managed, ""),
                    "data" => (Mode::Data, "data."),
                    _ => (Mode::Ephemeral, "ephemeral."),
                };
                let configuration = bare("provider").unwrap_or(providers::name_in(type_name).to_owned());
                let local_name = configuration.split('.').next().unwrap_or_default();
                let source =
                    ProviderSource::parse(sources.get(local_name).map_or(local_name, String::as_str), self.tool);
                let (provider, is_stub) = (source.address(), source.is_modelled());
                let (type_name, dir) = ((*type_name).to_owned(), self.dir.to_owned());
                let address = format!("{start}{type_name}.{name}");
                (
                    address,
                    BlockKind::Resource(DeclaredResource { mode, type_name, provider, is_stub, configuration, dir }),
                )
            }
            ("variable", [name]) => {
                let declared = block.body.get_attribute("type").map(|it| declared(&it.value)).unwrap_or_default();
                let is_sensitive =
                    block.body.get_attribute("sensitive").and_then(|it| it.value.as_bool()) == Some(true);
                let has_default = block.body.has_attribute("default");
                (format!("var.{name}"), BlockKind::Variable { declared, has_default, is_sensitive })
            }
            ("output", [name]) => (format!("output.{name}"), BlockKind::Value),
            ("module", [name]) => {
                let dir = self.modules.get(&format!("{prefix}module.{name}."));
                let stub = dir.filter(|dir| is_a_stub_folder(dir)).cloned();
                (format!("module.{name}"), BlockKind::Call { stub, providers: passed_providers(block) })
            }
            ("provider", [name]) => (
                bare("alias").map_or(format!("provider.{name}"), |alias| format!("provider.{name}.{alias}")),
                BlockKind::Other,
            ),
            ("action", [type_name, name]) => (format!("action.{type_name}.{name}"), BlockKind::Other),
            ("import", []) => {
                let target = bare("to").unwrap_or_default();
                let count = self.tree.under(&format!("{prefix}import.{target}.")).count();
                (format!("import.{target}.{count}"), BlockKind::Import(format!("{prefix}{target}")))
            }
            _ => return,
        };
        let (address, mut node) = (format!("{prefix}{name}"), BlockNode::new(kind, &prefix));
        node.blocks.push((Vec::new(), file.place(block.span(), None)));
        self.repeated_body(file, &block.body, &block.body, "each", &mut Vec::new(), &mut node);
        self.add(address, node, bare("provider").is_some());
    }

    fn locals(&mut self, file: &ParsedFile, block: &Block) {
        for attribute in block.body.attributes() {
            let (prefix, value) = (self.lowering.prefix.clone(), self.lowering.lower(&attribute.value));
            let arguments = vec![argument(file, attribute, vec!["value".to_owned()], value)];
            let address = format!("{prefix}local.{}", attribute.key.as_str());
            self.tree.nodes.insert(address, BlockNode { arguments, ..BlockNode::new(BlockKind::Value, &prefix) });
        }
    }

    /// A second block of one address is an override file's.
    fn add(&mut self, address: String, mut node: BlockNode, names_provider: bool) {
        match &node.kind {
            BlockKind::Call { .. } => {
                let is_own = |it: &Argument| it.repeats_block() || it.is("depends_on");
                for passed in node.arguments.extract_if(.., |argument| !is_own(argument)) {
                    let variable = format!("{address}.var.{}", passed.name());
                    self.passed.insert(variable, Argument { path: vec!["value".to_owned()], ..passed });
                }
            }
            BlockKind::Variable { .. } => {
                node.arguments.retain(|argument| argument.is("default") || argument.check_block().is_some());
                for default in node.arguments.iter_mut().filter(|argument| argument.is("default")) {
                    default.path = vec!["value".to_owned()];
                }
                if let Some(passed) = self.passed.get(&address) {
                    node.arguments.retain(|argument| !argument.is("value"));
                    node.arguments.push(passed.clone());
                }
            }
            BlockKind::Value => node.arguments.retain(|argument| !argument.is("description")),
            _ => {}
        }
        let Some(first) = self.tree.nodes.get_mut(&address) else {
            self.tree.nodes.insert(address, node);
            return;
        };
        first.arguments.retain(|old| !node.sets(&old.path[0]));
        first.arguments.append(&mut node.arguments);
        first.blocks.append(&mut node.blocks);
        match (&mut first.kind, node.kind) {
            (BlockKind::Resource(first), BlockKind::Resource(over)) if names_provider => *first = over,
            (BlockKind::Variable { has_default, .. }, BlockKind::Variable { has_default: true, .. }) => {
                *has_default = true
            }
            _ => {}
        }
    }

    /// Reads `content`, in which `iterator` stands for the elements of the `for_each` in `head`.
    fn repeated_body(
        &mut self,
        file: &ParsedFile,
        head: &Body,
        content: &Body,
        iterator: &str,
        path: &mut Vec<String>,
        node: &mut BlockNode,
    ) {
        let outer = self.lowering.bindings.len();
        if let Some(attribute) = head.get_attribute("for_each") {
            let lowered = self.lowering.lower(&attribute.value);
            let collection = self.lowering.collection(lowered);
            let path = [&path[..], &["for_each".to_owned()]].concat();
            node.arguments.push(argument(file, attribute, path, Expr::Reference(collection.clone())));
            self.lowering.bindings.push((iterator.to_owned(), Binding::Pair(collection)));
        }
        self.body(file, content, path, node);
        self.lowering.bindings.truncate(outer);
    }

    fn body(&mut self, file: &ParsedFile, body: &Body, path: &mut Vec<String>, node: &mut BlockNode) {
        let (is_top, is_a_call) = (path.is_empty(), matches!(node.kind, BlockKind::Call { .. }));
        for attribute in body.attributes() {
            let value = match attribute.key.as_str() {
                "for_each" | "provider" if is_top => continue,
                "source" | "version" | "providers" if is_top && is_a_call => continue,
                "to" if matches!(node.kind, BlockKind::Import(_)) => continue,
                "ignore_changes" if path == &["lifecycle"] => {
                    let names = attribute.value.as_array().into_iter().flatten();
                    Expr::Tuple(names.map(|name| Expr::text(&dotted(name))).collect())
                }
                _ => self.lowering.lower(&attribute.value),
            };
            node.arguments.push(argument(
                file,
                attribute,
                [&path[..], &[attribute.key.as_str().to_owned()]].concat(),
                value,
            ));
        }
        for block in body.blocks() {
            let generated = if block.has_ident("dynamic") { block.labels.first() } else { None };
            let name = generated.map_or(block.ident.as_str(), |label| label.as_str());
            path.push(name.to_owned());
            node.blocks.push((path.clone(), file.place(block.span(), None)));
            match block.body.get_blocks("content").next() {
                Some(content) if generated.is_some() => {
                    let iterator = block.body.get_attribute("iterator").map_or(name.to_owned(), |it| dotted(&it.value));
                    self.repeated_body(file, &block.body, &content.body, &iterator, path, node);
                }
                _ => self.body(file, &block.body, path, node),
            }
            path.pop();
        }
    }
}

fn argument(file: &ParsedFile, attribute: &Attribute, path: Vec<String>, value: Expr) -> Argument {
    Argument { path, value, place: file.place(attribute.span(), attribute.value.span()) }
}

fn key_name(key: &ObjectKey) -> String {
    match key {
        ObjectKey::Ident(name) => name.as_str().to_owned(),
        ObjectKey::Expression(key) => dotted(key),
    }
}

fn passed_providers(call: &Block) -> BTreeMap<String, String> {
    let map = call.body.get_attribute("providers").and_then(|attribute| attribute.value.as_object());
    map.into_iter().flatten().map(|(key, value)| (key_name(key), dotted(value.expr()))).collect()
}

/// The shape of a type constraint. An optional attribute is left to its default.
fn declared(constraint: &Expression) -> Shape {
    let Expression::FuncCall(call) = constraint else {
        return match dotted(constraint).as_str() {
            "string" => Shape::declared(Sort::Text),
            "number" => Shape::declared(Sort::Number),
            "bool" => Shape::declared(Sort::Bool),
            "list" => Shape::declared(Sort::List),
            "map" => Shape::declared(Sort::Map),
            _ => Shape::default(),
        };
    };
    let Some(inner) = call.args.iter().next() else { return Shape::default() };
    let holding = |sort, element: &Expression| Shape { is_declared: true, ..Shape::holding(sort, declared(element)) };
    match (call.name.name.as_str(), inner) {
        ("list" | "set", element) => holding(Sort::List, element),
        ("map", element) => holding(Sort::Map, element),
        ("tuple", Expression::Array(types)) => {
            Shape { length: types.len(), ..holding(Sort::List, types.iter().next().unwrap_or(inner)) }
        }
        ("object", Expression::Object(attributes)) => {
            let is_optional =
                |it: &Expression| it.as_func_call().is_some_and(|call| call.name.name.as_str() == "optional");
            let required = attributes.iter().filter(|(_, value)| !is_optional(value.expr()));
            let fields = required.map(|(key, value)| (key_name(key), declared(value.expr()))).collect();
            Shape { fields, ..Shape::declared(Sort::Object) }
        }
        _ => Shape::default(),
    }
}
