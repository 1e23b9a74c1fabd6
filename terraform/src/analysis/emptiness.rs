//! Which sources can decide whether a block has any instance. A placeholder that is only a part of an element, as the
//! account is of an ARN in a map, cannot. Whatever is not understood here counts with all of its sources.

use super::expression::Expr;
use super::flow::Taint;
use super::{Argument, BlockKind, BlockNode, Flow, Influence};

/// Past this many expressions for one block, the rest count with all of their sources.
const MAX_VISITS: usize = 2_000;
/// The functions whose result has just the elements of their arguments.
const GATHERING: [&str; 4] = ["merge", "concat", "tomap", "tolist"];

/// One step from a value to a part of it.
#[derive(Clone, Copy)]
enum Selector<'e> {
    Attribute(&'e str),
    AnyElement,
}

struct EmptinessWalk<'f, 't> {
    flow: &'f Flow<'t>,
    sources: Taint,
    visits: usize,
}

/// The sources of whether a block has any instance, with those of the modules that it is in.
pub(crate) fn sources_of_absence<'t>(flow: &Flow<'t>, address: &str, node: &'t BlockNode) -> Taint {
    let mut walk = EmptinessWalk { flow, sources: Taint::new(), visits: 0 };
    let calls = flow.tree.calls_around(node).map(|(call, _)| call.to_string());
    for block in [address.to_owned()].into_iter().chain(calls) {
        for (argument, taint) in flow.arguments(&block).filter(|(argument, _)| argument.repeats_block()) {
            if argument.is("for_each") {
                walk.argument(argument, taint, &[]);
            } else {
                walk.sources.extend(taint.clone());
            }
        }
    }
    walk.sources
}

impl<'t> EmptinessWalk<'_, 't> {
    fn whole(&mut self, expression: &Expr) {
        self.sources.extend(self.flow.of_expression(expression));
    }

    fn argument(&mut self, argument: &'t Argument, taint: &Taint, path: &[Selector<'t>]) {
        // What stands in for the argument as a whole is among its sources, and not among those of its expression.
        let inner = self.flow.of_expression(&argument.value);
        self.sources.extend(taint.clone().into_iter().filter(|(source, _)| !inner.contains_key(source)));
        self.part(&argument.value, path);
    }

    /// Follows a variable, a local value or a collection to its expression.
    fn named(&mut self, address: &str, path: &[Selector<'t>]) {
        let flow = self.flow;
        let kind = flow.tree.nodes.get(address).map(|node| &node.kind);
        if matches!(kind, None | Some(BlockKind::Call { .. } | BlockKind::Resource(_))) {
            return self.whole(&Expr::Reference(address.to_owned()));
        }
        self.sources.extend(flow.own_sources(address).map(|source| (source.clone(), Influence::Content)));
        for (argument, taint) in flow.arguments(address).filter(|(argument, _)| argument.is("value")) {
            self.argument(argument, taint, path);
        }
    }

    /// Takes in what decides whether the part of a value at this path is empty.
    fn part(&mut self, expression: &'t Expr, path: &[Selector<'t>]) {
        self.visits += 1;
        match (expression, path) {
            _ if self.visits > MAX_VISITS => self.whole(expression),
            (Expr::Object(_) | Expr::Tuple(_), []) => {}
            (Expr::Object(entries), [first, rest @ ..]) => {
                for (key, value) in entries {
                    self.whole(key);
                    if !matches!((first, key.as_text()), (Selector::Attribute(wanted), Some(own)) if *wanted != own) {
                        self.part(value, rest);
                    }
                }
            }
            (Expr::Tuple(elements), [_, rest @ ..]) => {
                for element in elements {
                    self.part(element, rest);
                }
            }
            (Expr::Reference(address), _) => self.named(address, path),
            (Expr::Element(address), _) => self.named(address, &[&[Selector::AnyElement], path].concat()),
            (Expr::Member(base, key), _) if self.is_a_plain_value(base) => match key.as_text() {
                Some(name) => self.part(base, &[&[Selector::Attribute(name)], path].concat()),
                None => self.whole(expression),
            },
            (Expr::Conditional(parts), _) => {
                self.whole(&parts[0]);
                self.part(&parts[1], path);
                self.part(&parts[2], path);
            }
            (Expr::For { collection, key, value, condition }, _) => {
                self.named(collection, &[]);
                for deciding in condition.iter().chain(key.iter().filter(|_| !path.is_empty())) {
                    match &**deciding {
                        // No element has this key, so only the keys are looked at.
                        Expr::Key(address) => self.named(address, &[Selector::Attribute("")]),
                        other => self.whole(other),
                    }
                }
                if let [_, rest @ ..] = path {
                    self.part(value, rest);
                }
            }
            (Expr::Call(name, arguments), _) if GATHERING.contains(&name.as_str()) => {
                for argument in arguments {
                    self.part(argument, path);
                }
            }
            (Expr::Call(name, arguments), []) if name == "flatten" => {
                for argument in arguments {
                    self.flattened(argument);
                }
            }
            _ => self.whole(expression),
        }
    }

    /// False for a resource or a module, whose attribute has fewer sources than the whole.
    fn is_a_plain_value(&self, expression: &Expr) -> bool {
        let Expr::Reference(address) = expression else { return true };
        let kind = self.flow.tree.nodes.get(address).map(|node| &node.kind);
        !matches!(kind, None | Some(BlockKind::Call { .. } | BlockKind::Resource(_)))
    }

    /// Takes in what decides whether a list, with the lists in it, has any other element.
    fn flattened(&mut self, expression: &'t Expr) {
        match expression {
            Expr::Object(_) | Expr::For { key: Some(_), .. } => {}
            Expr::Call(name, _) if name == "merge" => {}
            Expr::Tuple(elements) => {
                for element in elements {
                    self.flattened(element);
                }
            }
            Expr::For { value, .. } => {
                self.part(expression, &[]);
                self.flattened(value);
            }
            _ => self.whole(expression),
        }
    }
}
