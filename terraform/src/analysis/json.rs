//! Reads a file in the JSON syntax as if it were in the native one.
//!
//! Only a provider's schema tells a nested block from an object, so all but the tool's own blocks become arguments.

use hcl_edit::Ident;
use hcl_edit::expr::{Array, Expression, Object, ObjectKey};
use hcl_edit::parser::{parse_expr, parse_template};
use hcl_edit::structure::{Attribute, Block, BlockLabel, Body};
use hcl_edit::template::StringTemplate;
use serde_json::Value;

/// The arguments whose strings are bare expressions.
const BARE: [&str; 5] = ["depends_on", "replace_triggered_by", "ignore_changes", "provider", "to"];

/// How many labels a block of this name has, in a block of that name. `None` if it is an argument.
fn labels(parent: &str, name: &str) -> Option<usize> {
    match (parent, name) {
        ("", "resource" | "data" | "ephemeral" | "action") => Some(2),
        ("", "module" | "variable" | "output" | "provider") => Some(1),
        ("", "locals" | "terraform" | "import") | ("terraform", "required_providers") => Some(0),
        ("resource" | "data" | "content", "dynamic") => Some(1),
        ("resource" | "data", "lifecycle") | ("variable", "validation") | ("dynamic", "content") => Some(0),
        _ => None,
    }
}

pub(super) fn body(parent: &str, json: &Value) -> Body {
    let mut body = Body::new();
    for (name, value) in applyrace_model::json::entries(json) {
        let Ok(ident) = Ident::try_new(name.as_str()) else { continue };
        match labels(parent, name) {
            Some(count) => add_blocks(&mut body, &Block::new(ident), count, value),
            None => {
                let is_bare =
                    parent != "locals" && BARE.contains(&name.as_str()) || parent == "variable" && name == "type";
                body.push(Attribute::new(ident, expression(value, is_bare)));
            }
        }
    }
    body
}

fn add_blocks(into: &mut Body, header: &Block, labels: usize, json: &Value) {
    match json {
        Value::Array(all) => {
            for one in all {
                add_blocks(into, header, labels, one);
            }
        }
        Value::Object(all) if labels > 0 => {
            for (label, inner) in all.iter().filter(|(label, _)| *label != "//") {
                let mut header = header.clone();
                header.labels.push(BlockLabel::from(label.as_str()));
                add_blocks(into, &header, labels - 1, inner);
            }
        }
        _ => {
            let mut block = header.clone();
            block.body = body(&header.ident, json);
            into.push(block);
        }
    }
}

fn expression(json: &Value, is_bare: bool) -> Expression {
    match json {
        Value::Null => Expression::null(),
        Value::Bool(truth) => (*truth).into(),
        Value::Number(number) => parse_expr(&number.to_string()).unwrap_or(Expression::null()),
        Value::String(text) if is_bare => parse_expr(text).unwrap_or(text.as_str().into()),
        Value::String(text) if text.contains('{') => {
            parse_template(text).map_or(text.as_str().into(), |template| StringTemplate::from(template).into())
        }
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => items.iter().map(|item| expression(item, is_bare)).collect::<Array>().into(),
        Value::Object(all) => {
            let entry = |(key, value): (&String, &Value)| {
                (ObjectKey::Expression(expression(&key.as_str().into(), false)), expression(value, is_bare))
            };
            all.iter().map(entry).collect::<Object>().into()
        }
    }
}
