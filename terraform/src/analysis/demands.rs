//! Works out what each value has to be, backwards from where it is used.
//!
//! In `subnet_ids = local.network.subnets`, with `network = data.terraform_remote_state.base.outputs`, the outputs of
//! that state must have `subnets`, which must be a list of strings that are given to `subnet_ids`.

use std::collections::{BTreeMap, BTreeSet};

use applyrace_model::resource_types::Mode;
use applyrace_model::shape::{Encoding, Shape, Sort};
use serde_json::Value;

use super::constants::{literal_elements, literal_keys, possible_literals};
use super::expression::Expr;
use super::{Argument, BlockKind, BlockNode, BlockTree};

/// What a real provider's type takes at a path of nested blocks that ends in an argument, if it has that.
pub type Schemas<'s> = &'s dyn Fn(Mode, &str, &[String]) -> Option<Shape>;

/// What the configurations on both sides of a change need of each value.
#[derive(Clone, Debug, Default)]
pub struct Shapes {
    /// By address. That of a resource or a module is of one instance.
    nodes: BTreeMap<String, Shape>,
    /// What is read of each type. A provider's calls do not say which block they are for.
    pub types: BTreeMap<(Mode, String), Shape>,
}

impl Shapes {
    pub(crate) fn of(trees: &[&BlockTree], schemas: Schemas<'_>) -> Self {
        let mut shapes = Self::default();
        for tree in trees {
            let mut walk = DemandWalk { tree, schemas, shapes: BTreeMap::new(), waiting: tree.nodes.keys().collect() };
            while let Some((address, node)) = walk.waiting.pop_last().and_then(|it| tree.nodes.get_key_value(it)) {
                walk.pass_on(address, node);
            }
            for (address, shape) in walk.shapes {
                if let Some(resource) = tree.nodes[address].resource() {
                    shapes.types.entry((resource.mode, resource.type_name.clone())).or_default().merge(&shape);
                }
                shapes.nodes.entry(address.clone()).or_default().merge(&shape);
            }
        }
        shapes
    }

    pub(crate) fn at(&self, address: &str) -> Shape {
        self.nodes.get(address).cloned().unwrap_or_default()
    }

    /// What one argument has to be.
    pub(crate) fn of_argument(
        &self,
        address: &str,
        node: &BlockNode,
        argument: &Argument,
        schemas: Schemas<'_>,
    ) -> Shape {
        let mut shape = wanted_of(node, argument, &self.at(address), schemas);
        if let (Expr::Reference(collection), "for_each") = (&argument.value, argument.name()) {
            shape.merge(&self.at(collection));
        }
        shape
    }
}

/// `used` is what is needed of the node itself.
fn wanted_of(node: &BlockNode, argument: &Argument, used: &Shape, schemas: Schemas<'_>) -> Shape {
    let iterated = |sort| Shape { length: 1, ..Shape::holding(sort, Shape::default()) };
    match node.resource() {
        _ if argument.is("value") && node.value().is_some() => used.clone(),
        _ if argument.is("count") => Shape::of(Sort::Number),
        _ if argument.is("for_each") => iterated(Sort::Map),
        _ if argument.name() == "for_each" => iterated(Sort::Collection),
        Some(resource) if argument.is_for_provider() => {
            schemas(resource.mode, &resource.type_name, &argument.path).unwrap_or_default().named(argument.name())
        }
        _ => Shape::default().named(argument.name()),
    }
}

struct DemandWalk<'t> {
    tree: &'t BlockTree,
    schemas: Schemas<'t>,
    shapes: BTreeMap<&'t String, Shape>,
    /// The nodes whose needs have grown since they were last passed on.
    waiting: BTreeSet<&'t String>,
}

impl<'t> DemandWalk<'t> {
    fn pass_on(&mut self, address: &'t String, node: &'t BlockNode) {
        if let BlockKind::Variable { declared, .. } = &node.kind {
            self.shapes.entry(address).or_default().merge(declared);
        }
        let used = self.shapes.get(address).cloned().unwrap_or_default();
        if matches!(node.kind, BlockKind::Call { .. }) {
            let start = format!("{address}.output.");
            for (output, _) in self.tree.under(&start) {
                self.need(output, &used.member(&output[start.len()..]));
            }
        }
        for argument in &node.arguments {
            if argument.path == ["validation", "condition"] {
                self.validation(&argument.value);
            } else if argument.check_block().is_none() {
                self.demand(&argument.value, &wanted_of(node, argument, &used, self.schemas));
            }
        }
    }

    fn need(&mut self, address: &str, wanted: &Shape) {
        let Some((address, node)) = self.tree.nodes.get_key_value(address) else { return };
        let known = self.shapes.entry(address).or_default();
        let before = known.clone();
        // A splat takes a single resource for a list of one.
        let is_splatted = node.resource().is_some() && wanted.element.as_ref().is_some_and(|it| !it.fields.is_empty());
        match &wanted.element {
            _ if node.repeats() => known.merge(&wanted.any_member()),
            Some(element) if is_splatted => known.merge(element),
            _ => known.merge(wanted),
        }
        if *known != before && node.resource().is_none() {
            self.waiting.insert(address);
        }
    }

    /// A condition that lists the valid values gives the only ones that a placeholder may have.
    fn validation(&mut self, condition: &Expr) {
        let (mut waiting, mut subject, mut allowed) = (vec![condition], None, Vec::new());
        while let Some(next) = waiting.pop() {
            match next {
                Expr::Call(name, parts) if name == "||" => waiting.extend(parts.iter().rev()),
                Expr::Call(name, parts) if parts.len() == 2 && name == "contains" => {
                    subject = Some(&parts[1]);
                    allowed.extend(literal_elements(self.tree, &parts[0]));
                }
                Expr::Call(name, parts)
                    if parts.len() == 2 && name == "==" && matches!(parts[1], Expr::Literal(Value::String(_))) =>
                {
                    subject = Some(&parts[0]);
                    allowed.extend(possible_literals(self.tree, &parts[1]));
                }
                _ => return,
            }
        }
        if let Some(subject) = subject {
            self.demand(subject, &Shape { allowed, ..Shape::default() });
        }
    }

    fn demand(&mut self, expression: &Expr, wanted: &Shape) {
        match expression {
            Expr::Literal(_) => {}
            Expr::Reference(address) => self.need(address, wanted),
            Expr::Template(parts) => self.each(parts, &Shape::of(Sort::Text)),
            Expr::Tuple(items) => self.each(items, &wanted.any_element()),
            Expr::Object(entries) => {
                for (key, value) in entries {
                    self.demand(key, &Shape::of(Sort::Text));
                    self.demand(value, &key.as_text().map_or(wanted.any_member(), |key| wanted.member(key).named(key)));
                }
            }
            Expr::Member(base, key) => {
                self.member(base, key, wanted);
                self.demand(key, &Shape { allowed: literal_keys(self.tree, base), ..Shape::default() });
            }
            Expr::Element(collection) => {
                self.need(collection, &Shape { length: 1, ..Shape::holding(Sort::Collection, wanted.clone()) });
            }
            // In a set, the key is the element.
            Expr::Key(collection) => self.need(collection, &Shape { names: wanted.names.clone(), ..Shape::default() }),
            Expr::Call(name, arguments) => self.call(name, arguments, wanted),
            Expr::Conditional(parts) => {
                self.demand(&parts[0], &Shape::of(Sort::Bool));
                self.each(&parts[1..], wanted);
            }
            Expr::For { collection, key, value, condition } => {
                self.need(collection, &Shape { length: 1, ..Shape::holding(Sort::Collection, Shape::default()) });
                self.demand(value, &wanted.any_member());
                if let Some(key) = key {
                    self.demand(key, &Shape::of(Sort::Text));
                }
                if let Some(condition) = condition {
                    self.demand(condition, &Shape::of(Sort::Bool));
                }
            }
        }
    }

    fn each(&mut self, expressions: &[Expr], wanted: &Shape) {
        for expression in expressions {
            self.demand(expression, wanted);
        }
    }

    fn member(&mut self, base: &Expr, key: &Expr, wanted: &Shape) {
        let mut shape = Shape::default();
        for literal in possible_literals(self.tree, key) {
            shape.merge(&match (literal.as_str(), literal.as_u64()) {
                (Some(name), _) => Shape::with_field(name, wanted.clone()),
                (_, index) => list_up_to(index.unwrap_or_default(), wanted),
            });
        }
        if matches!(key, Expr::Call(name, _) if name == "count.index") {
            // Such a list mostly has an element for each zone, or each key of a domain.
            shape = list_up_to(2, wanted);
        } else if shape.sort == Sort::Unknown {
            shape = Shape::holding(Sort::Collection, wanted.clone());
        }
        self.demand(base, &shape);
    }

    fn call(&mut self, name: &str, arguments: &[Expr], wanted: &Shape) {
        let (text, anything) = (Shape::of(Sort::Text), Shape::default());
        let decoded = |encoding| Shape { decoded: Some((encoding, Box::new(wanted.clone()))), ..text.clone() };
        let list = || Shape { length: wanted.length, ..Shape::holding(Sort::List, wanted.any_member()) };
        let (first, rest) = match (name, arguments) {
            ("==" | "!=", [left, right]) => {
                for (one, other) in [(left, right), (right, left)] {
                    self.demand(one, &compared_with(possible_literals(self.tree, other)));
                }
                return;
            }
            ("contains", [all, one]) => (Shape::holding(Sort::List, text), {
                self.demand(one, &compared_with(literal_elements(self.tree, all)));
                anything
            }),
            ("lookup", [map, key, default @ ..]) => {
                self.member(map, key, wanted);
                self.demand(map, &Shape::of(Sort::Map));
                self.demand(key, &compared_with(literal_keys(self.tree, map)));
                return self.each(default, wanted);
            }
            ("flatten", [Expr::Tuple(lists)]) => return self.each(lists, &Shape { sort: Sort::Unknown, ..list() }),
            ("try" | "coalesce" | "sensitive" | "nonsensitive", _) => (wanted.clone(), wanted.clone()),
            ("merge" | "tomap", _) => {
                let map = Shape { sort: Sort::Map, is_declared: false, ..wanted.clone() };
                (map.clone(), map)
            }
            ("concat" | "coalescelist" | "setunion" | "setintersection" | "setsubtract", _) => (list(), list()),
            ("toset" | "tolist" | "distinct" | "compact" | "sort" | "reverse" | "flatten" | "chunklist", _) => {
                (list(), anything)
            }
            ("slice", [_, _, end]) => {
                let end = possible_literals(self.tree, end).iter().filter_map(Value::as_u64).max().unwrap_or(1);
                (list_up_to(end.saturating_sub(1), &wanted.any_element()), Shape::of(Sort::Number))
            }
            ("element" | "one", _) => (list_up_to(0, wanted), Shape::of(Sort::Number)),
            ("keys", _) => (Shape::holding(Sort::Map, anything.clone()), anything),
            ("values", _) => (Shape::holding(Sort::Map, wanted.any_member()), anything),
            ("join", _) => (text.clone(), Shape::holding(Sort::List, text)),
            // A string has a length too, so this gives way to any other use.
            ("length", _) => (Shape { length: 1, ..Shape::default() }, anything),
            ("jsondecode" | "yamldecode", _) => (decoded(Encoding::Json), anything),
            ("base64decode", _) => (decoded(Encoding::Base64), anything),
            ("cidrsubnet" | "cidrsubnets" | "cidrhost" | "cidrnetmask", _) => {
                (text.named("cidr"), Shape::of(Sort::Number))
            }
            ("&&" | "||" | "!" | "tobool", _) => (Shape::of(Sort::Bool), Shape::of(Sort::Bool)),
            ("+" | "-" | "*" | "/" | "%" | "<" | "<=" | ">" | ">=" | "tonumber" | "range" | "ceil" | "floor", _) => {
                (Shape::of(Sort::Number), Shape::of(Sort::Number))
            }
            ("lower" | "trimspace" | "chomp" | "tostring", _) => {
                (Shape { sort: Sort::Text, is_declared: false, ..wanted.clone() }, anything)
            }
            (
                "split" | "regex" | "regexall" | "upper" | "title" | "replace" | "trimprefix" | "trimsuffix" | "trim",
                _,
            ) => (text.clone(), text),
            ("substr" | "startswith" | "endswith" | "base64encode" | "md5" | "sha1" | "sha256", _) => (text, anything),
            _ => (anything.clone(), anything),
        };
        if let Some((head, tail)) = arguments.split_first() {
            self.demand(head, &first);
            self.each(tail, &rest);
        }
    }
}

/// A placeholder is never longer than this, whatever index is used.
const MAX_LENGTH: u64 = 16;

fn list_up_to(index: u64, element: &Shape) -> Shape {
    Shape { length: index.saturating_add(1).min(MAX_LENGTH) as usize, ..Shape::holding(Sort::List, element.clone()) }
}

fn compared_with(literals: Vec<Value>) -> Shape {
    let sort = match literals.first() {
        Some(Value::Bool(_)) => Sort::Bool,
        Some(Value::Number(_)) => Sort::Number,
        Some(Value::String(_)) => Sort::Text,
        _ => Sort::Unknown,
    };
    Shape { compared: literals, ..Shape::of(sort) }
}
