//! Gives a resource block another name, together with every reference to it. Only the native syntax is edited.

use hcl_edit::Span;
use hcl_edit::expr::{Expression, Traversal, TraversalOperator};
use hcl_edit::structure::Block;
use hcl_edit::visit::{self, Visit};

use crate::hcl::{Splice, parse_native, with_parser_stack};

struct Relabelling<'r> {
    text: &'r str,
    resource_type: &'r str,
    name: &'r str,
    label: &'r str,
    splices: Vec<Splice>,
}

impl Relabelling<'_> {
    /// A span may take in the quotes or the dot around the name.
    fn replace_in(&mut self, span: Option<std::ops::Range<usize>>) {
        let start = span.and_then(|span| Some(span.start + self.text.get(span)?.find(self.name)?));
        self.splices.extend(start.map(|start| (start..start + self.name.len(), self.label.to_owned())));
    }
}

impl Visit for Relabelling<'_> {
    fn visit_block(&mut self, block: &Block) {
        if let [resource_type, name] = &block.labels[..]
            && block.has_ident("resource")
            && (resource_type.as_str(), name.as_str()) == (self.resource_type, self.name)
        {
            self.replace_in(name.span());
        }
        // These tell where an object has been, which the new moves go on from.
        if !block.has_ident("moved") && !block.has_ident("removed") {
            visit::visit_block(self, block);
        }
    }

    fn visit_traversal(&mut self, traversal: &Traversal) {
        if let (Expression::Variable(start), Some(first)) = (&traversal.expr, traversal.operators.first())
            && start.as_str() == self.resource_type
            && matches!(first.value(), TraversalOperator::GetAttr(name) if name.as_str() == self.name)
        {
            self.replace_in(first.span());
        }
        visit::visit_traversal(self, traversal);
    }
}

/// Returns the text with the resource called `label`, or `None` if it does not parse.
pub(super) fn relabelled(text: &str, resource_type: &str, name: &str, label: &str) -> Option<String> {
    let mut relabelling = Relabelling { text, resource_type, name, label, splices: Vec::new() };
    with_parser_stack(|| parse_native(text).map(|body| relabelling.visit_body(&body))).ok()?.ok()?;
    relabelling.splices.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
    let mut new = text.to_owned();
    for (range, replacement) in relabelling.splices {
        new.replace_range(range, &replacement);
    }
    Some(new)
}
