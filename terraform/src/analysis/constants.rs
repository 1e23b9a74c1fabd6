//! The literals that an expression can come to, as far as that can be seen without evaluating anything.

use applyrace_model::shape::Sort;
use serde_json::Value;

use super::expression::Expr;
use super::{Kind, Tree};

/// Of references that are followed one after another, and of the results that are kept.
const MAX_STEPS: usize = 8;
const MAX_RESULTS: usize = 64;

/// The functions that give their argument's elements back.
const CONVERSIONS: [&str; 7] = ["toset", "tolist", "tomap", "distinct", "sort", "concat", "merge"];

impl Tree {
    /// The literals, tuples and objects that it may be. One that cannot be followed adds none.
    fn forms<'t>(&'t self, expression: &'t Expr, steps: usize) -> Vec<&'t Expr> {
        let Some(steps) = steps.checked_sub(1) else { return Vec::new() };
        let at = |address: &str| self.nodes.get(address).and_then(|node| node.value()).map(|it| self.forms(it, steps));
        let mut forms = match expression {
            Expr::Literal(_) | Expr::Tuple(_) | Expr::Object(_) => vec![expression],
            Expr::Reference(address) => at(address).unwrap_or_default(),
            Expr::Conditional(parts) => parts[1..].iter().flat_map(|part| self.forms(part, steps)).collect(),
            Expr::Call(name, arguments) if CONVERSIONS.contains(&name.as_str()) => {
                arguments.iter().take(MAX_STEPS).flat_map(|argument| self.forms(argument, steps)).collect()
            }
            Expr::Member(base, key) => {
                let entries = self.forms(base, steps).into_iter().filter_map(|form| form.entry(key.as_text()?));
                entries.flat_map(|entry| self.forms(entry, steps)).collect()
            }
            Expr::Element(address) => at(address).into_iter().flatten().flat_map(elements).collect(),
            Expr::Key(address) => at(address).into_iter().flatten().flat_map(keys).collect(),
            _ => Vec::new(),
        };
        forms.truncate(MAX_RESULTS);
        forms
    }

    /// The literals that it may be.
    pub(super) fn literals(&self, expression: &Expr) -> Vec<Value> {
        literals_among(self.forms(expression, MAX_STEPS))
    }

    /// The literals that it may have as elements.
    pub(super) fn literal_elements(&self, expression: &Expr) -> Vec<Value> {
        match expression {
            Expr::Call(name, arguments) if name == "keys" => {
                arguments.iter().flat_map(|it| self.literal_keys(it)).collect()
            }
            _ => literals_among(self.forms(expression, MAX_STEPS).into_iter().flat_map(elements)),
        }
    }

    /// The keys that it may have.
    pub(super) fn literal_keys(&self, expression: &Expr) -> Vec<Value> {
        let objects = self.forms(expression, MAX_STEPS).into_iter().filter(|form| matches!(form, Expr::Object(_)));
        literals_among(objects.flat_map(keys))
    }

    /// A guess at the sort of an argument's value.
    pub(super) fn sort_of(&self, name: &str, expression: &Expr) -> Sort {
        if let Expr::Reference(address) = expression
            && let Some(Kind::Variable { declared, .. }) = self.nodes.get(address).map(|node| &node.kind)
            && declared.is_declared
        {
            return declared.sort;
        }
        match (self.forms(expression, MAX_STEPS).first().copied().unwrap_or(expression), name.ends_with('s')) {
            (Expr::Tuple(_) | Expr::For { key: None, .. }, _) => Sort::List,
            (Expr::Object(_) | Expr::For { .. }, _) => Sort::Map,
            (Expr::Literal(_) | Expr::Template(_), _) | (_, false) => Sort::Text,
            (_, true) => Sort::List,
        }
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
