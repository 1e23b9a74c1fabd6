//! Sets an argument in the native syntax. The parser gives the places, and every other byte stays as it is.

use std::ops::Range;

use hcl_edit::Span;
use hcl_edit::expr::Expression;
use hcl_edit::structure::Block;

use super::edit::{ArgumentEdit, ArgumentValue};
use crate::hcl::{Splice, parse_native, with_parser_stack};

fn in_block<T: Send>(text: &str, header: &[&str], look: impl FnOnce(&Block) -> Option<T> + Send) -> Option<T> {
    let is_it = |block: &&Block| {
        [block.ident.as_str()].into_iter().chain(block.labels.iter().map(|it| it.as_str())).eq(header.iter().copied())
    };
    with_parser_stack(|| look(parse_native(text).ok()?.blocks().find(is_it)?)).ok()?
}

/// The constant `source` of a module call.
pub(super) fn source(text: &str, name: &str) -> Option<String> {
    in_block(text, &["module", name], |call| call.body.get_attribute("source")?.value.as_str().map(str::to_owned))
}

/// `None` if the text has no block with this header, or none that can take the setting.
pub(super) fn set(text: &str, header: &[&str], setting: &ArgumentEdit) -> Option<Splice> {
    in_block(text, header, |block| set_in(text, block, setting))
}

fn set_in(text: &str, block: &Block, setting: &ArgumentEdit) -> Option<Splice> {
    if let Some(inner) = setting.within.and_then(|name| block.body.get_blocks(name).next()) {
        return set_in(text, inner, &ArgumentEdit { within: None, ..setting.clone() });
    }
    if let ArgumentValue::OfTheName(longest) = setting.value {
        let name = block
            .body
            .get_attribute(setting.name.trim_end_matches("_prefix"))
            .filter(|_| !block.body.has_attribute(setting.name))?;
        let written = text.get(name.value.span()?)?;
        let is_short = |longest: &usize| name.value.as_str().is_some_and(|name| name.len() <= *longest);
        let prefix =
            longest.filter(|it| !is_short(it)).map_or(written.to_owned(), |it| format!("substr({written}, 0, {it})"));
        return Some((name.span()?, format!("{} = {prefix}", setting.name)));
    }
    let existing = if setting.within.is_none() { block.body.get_attribute(setting.name) } else { None };
    match (existing, &setting.value) {
        (None, ArgumentValue::False) => Some(Splice::default()),
        (None, _) => append(text, block, &setting.lines()),
        (Some(attribute), ArgumentValue::Entry(reference)) => add_entry(text, &attribute.value, reference),
        (Some(attribute), value) => Some((attribute.value.span()?, value.native())),
    }
}

pub(super) fn line_ending(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

/// What stands before `at` on its line.
fn line_before(text: &str, at: usize) -> &str {
    text[..at].rsplit('\n').next().unwrap_or_default()
}

fn indentation(text: &str, at: usize) -> &str {
    let line = line_before(text, at);
    &line[..line.len() - line.trim_start().len()]
}

/// A blank line goes before the new ones, so that `fmt` has nothing to align.
fn append(text: &str, block: &Block, lines: &[String]) -> Option<Splice> {
    let (span, end) = (block.span()?, line_ending(text));
    let closing = text[..span.end].rfind('}')?;
    let (outer, before_closing) = (indentation(text, span.start), line_before(text, closing));
    let first = block.body.iter().next().and_then(Span::span).map(|first| first.start);
    let on_its_own_line = first.filter(|&first| text[span.start..first].contains('\n'));
    let inner = on_its_own_line.map_or(format!("{outer}  "), |first| indentation(text, first).to_owned());
    let mut added: String = first.map(|_| end.to_owned()).unwrap_or_default();
    added.extend(lines.iter().map(|line| format!("{inner}{line}{end}")));
    match first {
        _ if before_closing.trim().is_empty() => {
            let at = closing - before_closing.len();
            Some((at..at, added))
        }
        Some(first) if on_its_own_line.is_none() => {
            let after_opening = text[..first].trim_end().len();
            let content = text[first..closing].trim_end();
            Some((after_opening..closing, format!("{end}{inner}{content}{end}{added}{outer}")))
        }
        _ => Some((closing..closing, format!("{end}{added}{outer}"))),
    }
}

fn add_entry(text: &str, list: &Expression, reference: &str) -> Option<Splice> {
    let (span, entries) = (list.span()?, list.as_array()?);
    let spans: Vec<Range<usize>> = entries.iter().map(Span::span).collect::<Option<_>>()?;
    if spans.iter().any(|entry| text[entry.clone()] == *reference) {
        return Some(Splice::default());
    }
    Some(match spans.first().zip(spans.last()) {
        None => (span.start + 1..span.start + 1, reference.to_owned()),
        // At the top of a list of lines, it needs no comma on another line.
        Some((first, _)) if line_before(text, first.start).trim().is_empty() => {
            (first.start..first.start, format!("{reference},{}{}", line_ending(text), indentation(text, first.start)))
        }
        Some((_, last)) => (last.end..last.end, format!(", {reference}")),
    })
}
