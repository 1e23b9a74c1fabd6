//! The literals that an expression can come to, as far as that can be seen without evaluating anything.

use applyrace_model::shape::Sort;
use serde_json::Value;

use super::expression::Expr;
use super::{BlockKind, BlockTree};

/// How many references are followed one after another. That, and the limit on results, bound the work.
const MAX_STEPS: usize = 8;
const MAX_RESULTS: usize = 64;

/// The functions that give their argument's elements back.
const CONVERSIONS: [&str; 7] = ["toset", "tolist", "tomap", "distinct", "sort", "concat", "merge"];

/// Returns the literals, tuples and objects that an expression may be. A reference that cannot be followed adds none.
fn forms<'t>(tree: &'t BlockTree, expression: &'t Expr, steps: usize) -> Vec<&'t Expr> {
    let Some(steps) = steps.checked_sub(1) else { return Vec::new() };
    let at = |address: &str| tree.nodes.get(address).and_then(|node| node.value()).map(|it| forms(tree, it, steps));
    let mut forms = match expression {
        Expr::Literal(_) | Expr::Tuple(_) | Expr::Object(_) => vec![expression],
        Expr::Reference(address) => at(address).unwrap_or_default(),
        Expr::Conditional(parts) => parts[1..].iter().flat_map(|part| forms(tree, part, steps)).collect(),
        Expr::Call(name, arguments) if CONVERSIONS.contains(&name.as_str()) => {
            arguments.iter().take(MAX_STEPS).flat_map(|argument| forms(tree, argument, steps)).collect()
        }
        Expr::Member(base, key) => {
            let entries = forms(tree, base, steps).into_iter().filter_map(|form| form.entry(key.as_text()?));
            entries.flat_map(|entry| forms(tree, entry, steps)).collect()
        }
        Expr::Element(address) => at(address).into_iter().flatten().flat_map(elements).collect(),
        Expr::Key(address) => at(address).into_iter().flatten().flat_map(keys).collect(),
        _ => Vec::new(),
    };
    forms.truncate(MAX_RESULTS);
    forms
}

/// Returns the literals that an expression may be.
pub(super) fn possible_literals(tree: &BlockTree, expression: &Expr) -> Vec<Value> {
    literals_among(forms(tree, expression, MAX_STEPS))
}

/// Returns the literals that an expression may have as elements.
pub(super) fn literal_elements(tree: &BlockTree, expression: &Expr) -> Vec<Value> {
    match expression {
        Expr::Call(name, arguments) if name == "keys" => {
            arguments.iter().flat_map(|it| literal_keys(tree, it)).collect()
        }
        _ => literals_among(forms(tree, expression, MAX_STEPS).into_iter().flat_map(elements)),
    }
}

/// Returns the keys that an expression may have.
pub(super) fn literal_keys(tree: &BlockTree, expression: &Expr) -> Vec<Value> {
    let objects = forms(tree, expression, MAX_STEPS).into_iter().filter(|form| matches!(form, Expr::Object(_)));
    literals_among(objects.flat_map(keys))
}

/// A guess at the sort of an argument's value.
pub(super) fn sort_of(tree: &BlockTree, name: &str, expression: &Expr) -> Sort {
    if let Expr::Reference(address) = expression
        && let Some(BlockKind::Variable { declared, .. }) = tree.nodes.get(address).map(|node| &node.kind)
        && declared.is_declared
    {
        return declared.sort;
    }
    match (forms(tree, expression, MAX_STEPS).first().copied().unwrap_or(expression), name.ends_with('s')) {
        (Expr::Tuple(_) | Expr::For { key: None, .. }, _) => Sort::List,
        (Expr::Object(_) | Expr::For { .. }, _) => Sort::Map,
        (Expr::Literal(_) | Expr::Template(_), _) | (_, false) => Sort::Text,
        (_, true) => Sort::List,
    }
}

fn elements(form: &Expr) -> Vec<&Expr> {
    match form {
        Expr::Tuple(items) => items.iter().collect(),
        Expr::Object(entries) => entries.iter().map(|(_, value)| value).collect(),
        _ => Vec::new(),
    }
}

/// The keys of a set are its elements.
fn keys(form: &Expr) -> Vec<&Expr> {
    match form {
        Expr::Object(entries) => entries.iter().map(|(key, _)| key).collect(),
        other => elements(other),
    }
}

fn literals_among<'e>(forms: impl IntoIterator<Item = &'e Expr>) -> Vec<Value> {
    let literal = |form: &Expr| if let Expr::Literal(value) = form { Some(value.clone()) } else { None };
    forms.into_iter().filter_map(literal).filter(|value| !value.is_null()).take(MAX_RESULTS).collect()
}
