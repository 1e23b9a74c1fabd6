//! The native syntax.

use std::ops::Range;

use hcl_edit::{
    Span,
    expr::{Expression, ObjectKey},
    structure::{Body, Structure},
    template::{Element, Template},
    visit::{self, Visit},
};

use super::{Fragment, Item, Outline, Value};

pub(super) fn outline(text: &str) -> Result<Outline, String> {
    // The message leaves out the line's text, which may hold a secret.
    let body = hcl_edit::parser::parse_body(text)
        .map_err(|error| format!("{} on line {}", error.message(), error.location().line()))?;
    let mut strings = Strings::default();
    strings.visit_body(&body);
    let source = Source { text, line_ends: text.match_indices('\n').map(|(at, _)| at).collect() };
    Ok(Outline { items: source.items(&body), fragments: strings.0 })
}

pub(super) fn without(text: &str, extents: &[Range<usize>]) -> String {
    let is_kept = |at| !extents.iter().any(|extent| extent.contains(&at));
    text.char_indices().filter(|&(at, c)| c == '\n' || is_kept(at)).map(|(_, c)| c).collect()
}

struct Source<'a> {
    text: &'a str,
    line_ends: Vec<usize>,
}

impl Source<'_> {
    fn items(&self, body: &Body) -> Vec<Item> {
        body.iter().map(|structure| self.structure(structure)).collect()
    }

    fn structure(&self, structure: &Structure) -> Item {
        let extent = structure.span().unwrap_or_default();
        match structure {
            Structure::Attribute(attribute) => self.attribute(&attribute.key, &attribute.value, extent),
            Structure::Block(block) => {
                let nest = |children, name: &str| self.item(name, Value::Nested, children, extent.clone());
                let labels = block.labels.iter().rev();
                nest(labels.fold(self.items(&block.body), |inner, label| vec![nest(inner, label)]), &block.ident)
            }
        }
    }

    fn attribute(&self, name: &str, expression: &Expression, extent: Range<usize>) -> Item {
        let mut children = Vec::new();
        let value = match expression {
            Expression::Parenthesis(inner) => return self.attribute(name, inner.inner(), extent),
            Expression::String(text) => Value::Literal(text.value().clone()),
            Expression::Bool(truth) => Value::Literal(truth.value().to_string()),
            Expression::Null(_) => Value::Literal("null".into()),
            Expression::Object(object) => {
                for (key, value) in object {
                    let name = match key {
                        ObjectKey::Ident(name) => name.as_str(),
                        ObjectKey::Expression(key) => key.as_str().unwrap_or_default(),
                    };
                    children.push(self.attribute(name, value.expr(), extent.clone()));
                }
                Value::Nested
            }
            other => Value::Expression(other.span().and_then(|span| self.text.get(span)).unwrap_or_default().into()),
        };
        self.item(name, value, children, extent)
    }

    fn item(&self, name: &str, value: Value, children: Vec<Item>, extent: Range<usize>) -> Item {
        let line = self.line_ends.partition_point(|&end| end < extent.start) + 1;
        Item { name: name.into(), value, children, line: Some(line), extent }
    }
}

#[derive(Default)]
struct Strings(Vec<Fragment>);

impl Visit for Strings {
    fn visit_string(&mut self, text: &hcl_edit::Decorated<String>) {
        self.0.push(Fragment::Closed(text.value().clone()));
    }

    fn visit_string_template(&mut self, template: &hcl_edit::template::StringTemplate) {
        self.visit_template(template);
    }

    fn visit_template(&mut self, template: &Template) {
        for (index, element) in template.iter().enumerate() {
            if let Element::Literal(text) = element {
                let kind = if index + 1 == template.len() { Fragment::Closed } else { Fragment::Open };
                self.0.push(kind(text.value().clone()));
            }
        }
        visit::visit_template(self, template);
    }
}
