//! The native syntax.

use std::ops::Range;

use hcl_edit::Span;
use hcl_edit::expr::{Expression, ObjectKey};
use hcl_edit::structure::{Body, Structure};
use hcl_edit::template::{Element, Template};
use hcl_edit::visit::{self, Visit};

use super::{Fragment, FunctionCall, HclOutline, Item, ItemValue, Splice, parse_native};

pub(super) fn outline(text: &str) -> Result<HclOutline, String> {
    let body = parse_native(text)?;
    let source = SourceText { text, line_ends: text.match_indices('\n').map(|(at, _)| at).collect() };
    let mut found =
        StringsAndCalls { source: &source, fragments: Vec::new(), calls: Vec::new(), computed_files: Vec::new() };
    found.visit_body(&body);
    Ok(HclOutline {
        items: source.items(&body),
        fragments: found.fragments,
        calls: found.calls,
        computed_files: found.computed_files,
    })
}

/// What is replaced leaves its line breaks behind, and takes the splices within it along.
pub(crate) fn spliced(text: &str, mut splices: Vec<Splice>) -> String {
    splices.sort_by_key(|(range, _)| (range.start, !range.is_empty()));
    let (mut result, mut done) = (String::new(), 0);
    for (range, replacement) in splices {
        let Some(kept) = text.get(done..range.start) else { continue };
        result.extend([kept, &replacement]);
        result.extend(text[range.clone()].matches('\n'));
        done = range.end;
    }
    result + &text[done..]
}

struct SourceText<'a> {
    text: &'a str,
    line_ends: Vec<usize>,
}

impl SourceText<'_> {
    fn items(&self, body: &Body) -> Vec<Item> {
        body.iter().map(|structure| self.structure(structure)).collect()
    }

    fn structure(&self, structure: &Structure) -> Item {
        let extent = structure.span().unwrap_or_default();
        match structure {
            Structure::Attribute(attribute) => {
                Item { expression: attribute.value.span(), ..self.attribute(&attribute.key, &attribute.value, extent) }
            }
            Structure::Block(block) => {
                let nest = |children, name: &str| self.item(name, ItemValue::Nested, children, extent.clone());
                let labels = block.labels.iter().rev();
                nest(labels.fold(self.items(&block.body), |inner, label| vec![nest(inner, label)]), &block.ident)
            }
        }
    }

    fn attribute(&self, name: &str, expression: &Expression, extent: Range<usize>) -> Item {
        let mut children = Vec::new();
        let value = match expression {
            Expression::Parenthesis(inner) => return self.attribute(name, inner.inner(), extent),
            Expression::String(text) => ItemValue::Literal(text.value().clone()),
            Expression::Bool(truth) => ItemValue::Literal(truth.value().to_string()),
            Expression::Null(_) => ItemValue::Literal("null".into()),
            Expression::Object(object) => {
                for (key, value) in object {
                    let name = match key {
                        ObjectKey::Ident(name) => name.as_str(),
                        ObjectKey::Expression(key) => key.as_str().unwrap_or_default(),
                    };
                    children.push(Item {
                        expression: value.expr().span(),
                        ..self.attribute(name, value.expr(), extent.clone())
                    });
                }
                ItemValue::Nested
            }
            other => {
                ItemValue::Expression(other.span().and_then(|span| self.text.get(span)).unwrap_or_default().into())
            }
        };
        self.item(name, value, children, extent)
    }

    fn item(&self, name: &str, value: ItemValue, children: Vec<Item>, extent: Range<usize>) -> Item {
        Item { name: name.into(), value, children, line: Some(self.line(extent.start)), extent, expression: None }
    }

    fn line(&self, at: usize) -> usize {
        self.line_ends.partition_point(|&end| end < at) + 1
    }
}

struct StringsAndCalls<'a> {
    source: &'a SourceText<'a>,
    fragments: Vec<Fragment>,
    calls: Vec<FunctionCall>,
    computed_files: Vec<(String, String)>,
}

impl Visit for StringsAndCalls<'_> {
    fn visit_func_call(&mut self, call: &hcl_edit::expr::FuncCall) {
        let (name, extent) = (call.name.name.as_str(), call.span().unwrap_or_default());
        let first_argument = call.args.iter().next().and_then(Span::span);
        let (line, argument_count) = (self.source.line(extent.start), call.args.len());
        self.calls.push(FunctionCall { name: name.into(), line, extent, first_argument, argument_count });
        visit::visit_func_call(self, call);
    }

    fn visit_string(&mut self, text: &hcl_edit::Decorated<String>) {
        self.fragments.push(Fragment::Closed(text.value().clone()));
    }

    fn visit_string_template(&mut self, template: &hcl_edit::template::StringTemplate) {
        self.visit_template(template);
    }

    fn visit_template(&mut self, template: &Template) {
        for (index, element) in template.iter().enumerate() {
            if let Element::Literal(text) = element {
                let kind = if index + 1 == template.len() { Fragment::Closed } else { Fragment::Open };
                self.fragments.push(kind(text.value().clone()));
            }
        }
        if let Some(Element::Literal(end)) = template.iter().last()
            && let Some((_, extension)) = end.value().rsplit_once('.')
            && !extension.is_empty()
            && extension.chars().all(char::is_alphanumeric)
        {
            for element in template.iter().take(template.len() - 1) {
                if let Element::Literal(start) = element {
                    self.computed_files.push((start.value().clone(), format!(".{extension}")));
                }
            }
        }
        visit::visit_template(self, template);
    }
}
