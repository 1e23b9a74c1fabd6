//! The id of an `import` block. It is written from the resource's own expressions, so that it is right in every
//! environment and has no made-up value in it.

use applyrace_model::providers::is_in_aws;
use applyrace_model::resource_types::Mode;
use applyrace_model::type_table;
use serde_json::Value;

use crate::analysis::expression::Expr;
use crate::analysis::{BlockKind, BlockNode, BlockTree};
use crate::object::marked::Attribute;
use crate::object::table::{self, TypeShape};
use crate::object::{self};
use crate::plan::{Change, Plan, Side, address};

/// A longer chain of locals and module inputs is not followed.
const MAX_DEPTH: usize = 32;
/// Each local may use the one before twice, so the text could double at every step.
const MAX_LENGTH: usize = 1000;

/// One part of an id.
enum IdPart {
    Text(String),
    /// The value at this path of the resource's arguments.
    Argument(Vec<String>),
}

fn argument(path: &[&str]) -> IdPart {
    IdPart::Argument(path.iter().map(|&name| name.to_owned()).collect())
}

fn planned<'c>(change: &'c Change, path: &[String]) -> Attribute<'c> {
    path.iter().fold(Attribute::of(change, Side::After), |value, name| value.block().get(name))
}

/// `sets` says whether the configuration has an argument.
fn parts(successor: &Change, sets: &dyn Fn(&[&str]) -> bool) -> Option<Vec<IdPart>> {
    let claim = object::claims(successor, Side::After).pop();
    if claim.as_ref().is_some_and(|claim| claim.sensitive) {
        return None;
    }
    let text = |text: &str| IdPart::Text(text.to_owned());
    let namespaced = |within: &[&str]| {
        let [namespace, name] = ["namespace", "name"].map(|name| [within, &[name]].concat());
        let start = match &claim.as_ref()?.object.namespace {
            Some(_) if sets(&namespace) => vec![argument(&namespace), text("/")],
            Some(default) => vec![text(&format!("{default}/"))],
            None => Vec::new(),
        };
        Some(start.into_iter().chain([argument(&name)]).collect())
    };
    match table::shape(&successor.resource_type)? {
        TypeShape::Typed { .. } => namespaced(&["metadata"]),
        TypeShape::Release => namespaced(&[]),
        TypeShape::Manifest => {
            let mut parts = vec![text("apiVersion="), argument(&["manifest", "apiVersion"])];
            parts.push(text(&format!(",kind={},", claim?.object.kind.name)));
            if !successor.after["manifest"]["metadata"]["namespace"].is_null() {
                parts.extend([text("namespace="), argument(&["manifest", "metadata", "namespace"]), text(",")]);
            }
            Some(parts.into_iter().chain([text("name="), argument(&["manifest", "metadata", "name"])]).collect())
        }
        TypeShape::Aws(row) => {
            let mut parts = Vec::new();
            for key in row.keys {
                let separator = text(row.import_separator?);
                parts.extend((!parts.is_empty()).then_some(separator).into_iter().chain([argument(&[key])]));
            }
            // Without this, the import looks in the provider's region.
            if sets(&["region"]) && !successor.after["region"].is_null() {
                parts.extend([text("@"), argument(&["region"])]);
            }
            Some(parts)
        }
        TypeShape::Yaml | TypeShape::Part { .. } | TypeShape::AwsLists | TypeShape::StateOnly => None,
    }
}

fn quoted(text: &str) -> String {
    hcl_edit::expr::Expression::from(text).to_string()
}

/// Returns the id with the values of a real plan, which has no expressions to write it from.
pub(super) fn from_values(plan: &Plan, successor: &Change) -> Option<String> {
    let written = plan.configuration().resource(&successor.block()).map_or(&Value::Null, |block| &block.expressions);
    let sets = |path: &[&str]| path != ["region"] || !written["region"].is_null();
    let (mut id, mut may_vary) = (String::new(), false);
    for part in parts(successor, &sets)? {
        match part {
            IdPart::Text(text) => id += &text,
            IdPart::Argument(path) => {
                let value = Some(planned(successor, &path)).filter(|value| !value.is_sensitive())?;
                id += value.text().ok()?.unwrap_or("default");
                let expressions = path.iter().scan(written, |within, name| {
                    *within = &within.get(0).unwrap_or(within)[name];
                    Some(*within)
                });
                may_vary |= { expressions }.any(|expression| !expression["references"].is_null());
            }
        }
    }
    let remark = if may_vary { " # as in this plan; write an expression if it differs elsewhere" } else { "" };
    Some(quoted(&id) + remark)
}

/// Returns the id as an expression of the root module, if all that it is made from can be reached from there.
pub(super) fn from_expressions(tree: &BlockTree, successor: &Change) -> Option<String> {
    let (block, writer) = (successor.block(), IdWriter { tree, instance: &successor.address });
    let node = tree.nodes.get(&block)?;
    let sets = |path: &[&str]| node.arguments.iter().any(|argument| argument.path == path);
    let mut all = Vec::new();
    for part in parts(successor, &sets)? {
        all.push(match part {
            IdPart::Text(text) => Expr::text(&text),
            IdPart::Argument(path) => writer.resolved(&value_at(node, &path)?, &block, 0)?,
        });
    }
    print(&Expr::Template(all))
}

/// The expression of an argument, or of an entry of one.
fn value_at(node: &BlockNode, path: &[String]) -> Option<Expr> {
    let argument = node.arguments.iter().find(|argument| path.starts_with(&argument.path))?;
    Some(path[argument.path.len()..].iter().fold(argument.value.clone(), |value, name| member(value, Expr::text(name))))
}

fn member(base: Expr, key: Expr) -> Expr {
    let entry = key.as_text().and_then(|name| base.entry(name)).cloned();
    entry.unwrap_or_else(|| Expr::Member(Box::new(base), Box::new(key)))
}

/// Rewrites the expressions of one instance so that they name only what the root module has.
struct IdWriter<'w> {
    tree: &'w BlockTree,
    instance: &'w str,
}

impl IdWriter<'_> {
    /// `scope` is the block whose `count.index` is meant.
    fn resolved(&self, expression: &Expr, scope: &str, depth: usize) -> Option<Expr> {
        let inner = |part: &Expr| self.resolved(part, scope, depth + 1);
        let all = |parts: &[Expr]| parts.iter().map(inner).collect::<Option<Vec<_>>>();
        let resolved = match expression {
            _ if depth > MAX_DEPTH => return None,
            Expr::Literal(_) => expression.clone(),
            Expr::Template(parts) => Expr::Template(all(parts)?),
            Expr::Tuple(parts) => Expr::Tuple(all(parts)?),
            Expr::Object(entries) => {
                Expr::Object(entries.iter().map(|(key, value)| inner(key).zip(inner(value))).collect::<Option<_>>()?)
            }
            Expr::Conditional(parts) => {
                Expr::Conditional(Box::new([inner(&parts[0])?, inner(&parts[1])?, inner(&parts[2])?]))
            }
            Expr::Call(name, _) if name == "count.index" => self.key_of(scope)?,
            // Such as `path.module`, which means something else in the root module.
            Expr::Call(name, arguments) if name.is_empty() || name.contains('.') && arguments.is_empty() => {
                return None;
            }
            Expr::Call(name, arguments) => Expr::Call(name.clone(), all(arguments)?),
            Expr::Key(collection) => self.key_of(&self.repeated_over(collection)?)?,
            Expr::Element(collection) => self.element(collection, depth)?,
            Expr::Reference(address) => self.reference(address, depth)?,
            Expr::Member(base, key) => match self.argument_of_a_resource(expression) {
                Some((block, value)) => self.resolved(&value, block, depth + 1)?,
                None => member(inner(base)?, inner(key)?),
            },
            Expr::For { .. } => return None,
        };
        (resolved.walk().take(MAX_LENGTH).count() < MAX_LENGTH).then_some(resolved)
    }

    fn reference(&self, address: &str, depth: usize) -> Option<Expr> {
        let node = self.tree.nodes.get(address)?;
        if node.prefix.is_empty() && !address.starts_with('#') {
            return Some(Expr::Reference(address.to_owned()));
        }
        let is_an_input = matches!(node.kind, BlockKind::Variable { .. });
        self.resolved(node.value()?, if is_an_input { node.prefix.trim_end_matches('.') } else { "" }, depth + 1)
    }

    /// The resource may be one that is yet to be imported, so its attribute is read from its block and not its state.
    fn argument_of_a_resource<'e>(&self, used: &'e Expr) -> Option<(&'e str, Expr)> {
        let used = used.uses().into_iter().next()?;
        let node = self.tree.nodes.get(used.address).filter(|node| !node.repeats())?;
        let resource = node.resource().filter(|resource| resource.mode == Mode::Managed)?;
        let mut path: Vec<String> = used.members.iter().filter_map(|it| it.as_text()).map(str::to_owned).collect();
        let row = type_table::row(&resource.type_name).filter(|row| row.import.as_deref() == Some(""));
        if let Some(row) = row.filter(|_| path == ["id"] && is_in_aws(&resource.type_name)) {
            path = row.key.clone();
        }
        Some((used.address, value_at(node, &path)?))
    }

    /// The block, the instance's own or a module call around it, whose `for_each` is this collection.
    fn repeated_over(&self, collection: &str) -> Option<String> {
        let block = address::block(self.instance);
        let own = self.tree.nodes.get_key_value(&block)?;
        let iterates = |(_, node): &(&String, &BlockNode)| {
            node.arguments.iter().any(|it| it.is("for_each") && it.value == Expr::Reference(collection.to_owned()))
        };
        [own].into_iter().chain(self.tree.calls_around(own.1)).find(iterates).map(|(address, _)| address.clone())
    }

    /// The key that the instance has in one of those blocks. The block's `to` has it too, so it is no new assumption.
    fn key_of(&self, block: &str) -> Option<Expr> {
        let ends = address::dots(self.instance).into_iter().chain([self.instance.len()]);
        let start = ends.map(|end| &self.instance[..end]).find(|start| address::block(start) == block)?;
        let key = address::Instance::parse(start).key.strip_prefix('[')?.strip_suffix(']')?;
        serde_json::from_str(key).ok().map(Expr::Literal)
    }

    fn element(&self, collection: &str, depth: usize) -> Option<Expr> {
        let block = self.repeated_over(collection)?;
        let (key, whole) = (self.key_of(&block)?, self.reference(collection, depth + 1)?);
        Some(match &whole {
            Expr::Call(function, _) if function == "toset" => key,
            Expr::Object(_) => member(whole, key),
            // A set cannot be indexed, and it is not known whether this is a set or a map.
            _ => member(Expr::Reference(format!("{{ for key, value in {} : key => value }}", print(&whole)?)), key),
        })
    }
}

fn print(expression: &Expr) -> Option<String> {
    let list = |parts: &[Expr]| Some(parts.iter().map(print).collect::<Option<Vec<_>>>()?.join(", "));
    Some(match expression {
        Expr::Literal(Value::String(text)) => quoted(text),
        Expr::Literal(other) => other.to_string(),
        Expr::Reference(address) => address.clone(),
        Expr::Template(parts) => match &flattened(parts)[..] {
            [only] => print(only)?,
            parts => {
                let within = |part: &Expr| match part.as_text() {
                    // A dollar sign that ends a text would escape the interpolation after it.
                    Some(text) if !text.ends_with('$') => {
                        quoted(text).strip_prefix('"')?.strip_suffix('"').map(str::to_owned)
                    }
                    _ => Some(format!("${{{}}}", print(part)?)),
                };
                format!("\"{}\"", parts.iter().map(within).collect::<Option<String>>()?)
            }
        },
        Expr::Tuple(parts) => format!("[{}]", list(parts)?),
        Expr::Object(entries) => {
            let entry = |(key, value): &(Expr, Expr)| Some(format!("({}) = {}", print(key)?, print(value)?));
            format!("{{ {} }}", entries.iter().map(entry).collect::<Option<Vec<_>>>()?.join(", "))
        }
        Expr::Member(base, key) => match key.as_text().filter(|name| hcl_edit::Ident::try_new(*name).is_ok()) {
            Some(name) => format!("{}.{name}", print(base)?),
            None => format!("{}[{}]", print(base)?, print(key)?),
        },
        Expr::Conditional(parts) => format!("({} ? {} : {})", print(&parts[0])?, print(&parts[1])?, print(&parts[2])?),
        Expr::Call(name, arguments) => match &arguments[..] {
            _ if name.starts_with(char::is_alphabetic) => format!("{name}({})", list(arguments)?),
            [operand] => format!("({name}{})", print(operand)?),
            [left, right] => format!("({} {name} {})", print(left)?, print(right)?),
            _ => return None,
        },
        Expr::Element(_) | Expr::Key(_) | Expr::For { .. } => return None,
    })
}

/// The parts of a template, with those of the templates in it, and each run of constants as one text.
fn flattened(parts: &[Expr]) -> Vec<Expr> {
    let mut flat: Vec<Expr> = Vec::new();
    for part in parts
        .iter()
        .flat_map(|part| if let Expr::Template(inner) = part { flattened(inner) } else { vec![part.clone()] })
    {
        let part = match part {
            Expr::Literal(number @ Value::Number(_)) => Expr::text(&number.to_string()),
            other => other,
        };
        match (flat.last_mut(), part.as_text()) {
            (_, Some("")) => {}
            (Some(Expr::Literal(Value::String(last))), Some(text)) => last.push_str(text),
            _ => flat.push(part),
        }
    }
    flat
}
