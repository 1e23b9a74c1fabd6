//! Parses the native syntax. Within `{ for … }` the tools allow a line break anywhere, and hcl-edit does not.

use std::ops::Range;

use hcl_edit::structure::Body;

/// Each costs one more reading of the file.
const MAX_JOINS: usize = 200;

/// The spans are those of `text`: a line break that the parser stops at becomes a space, and so does its comment.
pub(crate) fn parse_native(text: &str) -> Result<Body, String> {
    let (mut joined, mut first_error) = (text.to_owned(), None);
    for _ in 0..=MAX_JOINS {
        let error = match hcl_edit::parser::parse_body(&joined) {
            Ok(body) => return Ok(body),
            Err(error) => error,
        };
        // The message leaves out the line's text, which may hold a secret.
        first_error.get_or_insert_with(|| format!("{} on line {}", error.message(), error.location().line()));
        let Some(range) = line_break(&joined, error.location().offset()) else { break };
        joined.replace_range(range.clone(), &" ".repeat(range.len()));
    }
    Err(first_error.unwrap_or_default())
}

/// The one that the parser has stopped at, or the one before the operator that it has stopped at.
fn line_break(text: &str, at: usize) -> Option<Range<usize>> {
    let (before, rest) = text.split_at_checked(at).filter(|(before, _)| before.contains("for"))?;
    let next = rest.trim_start_matches([' ', '\t', '\r']);
    if next.starts_with(['\n', '#']) || next.starts_with("//") {
        return Some(at..at + rest.find('\n')? + 1);
    }
    if !next.starts_with(['?', ':', '&', '|', '.', '+', '-', '*', '/', '=', '!', '<', '>', '[']) {
        return None;
    }
    let (lines, _) = before.rsplit_once('\n').filter(|(_, line)| line.trim().is_empty())?;
    let line = lines.rsplit('\n').next().unwrap_or_default();
    let is_outside_a_string = |at: &usize| line[..*at].matches('"').count().is_multiple_of(2);
    let comment = line.match_indices('#').chain(line.match_indices("//")).map(|(at, _)| at).filter(is_outside_a_string);
    Some(lines.len() - line.len() + comment.min().unwrap_or(line.len())..at)
}

#[cfg(test)]
mod tests {
    use hcl_edit::Span;

    use super::*;

    #[test]
    fn a_for_expression_may_break_anywhere_and_later_spans_hold() {
        for value in [
            "{\n for k, v in var.a : k => v == 1 ?\n \"é\" :\n \"b\"\n}",
            "{\n for k, v in var.a : k => v\n if v.a && # why\n v.b\n}",
            "{\r\n for k, v in var.a : k => v.a # why\r\n // more\r\n ? \"#\"\r\n : 2\r\n}",
            "{ for k, v in var.a :\n k => v\n .name\n if v.a\n || v.b }",
        ] {
            let text = format!("a = {value}\nb = 17\n");
            let body = parse_native(&text).unwrap_or_else(|why| panic!("{value}: {why}"));
            assert_eq!(&text[body.get_attribute("b").unwrap().value.span().unwrap()], "17");
        }
    }

    #[test]
    fn a_real_mistake_keeps_its_line() {
        assert!(parse_native("a = [for x in y : x]\nb = (1 +\n)\n").unwrap_err().ends_with("line 3"));
    }
}
