//! Keeps users' text from becoming markup or moving the cursor. Every format escapes through this module.

/// How long a comment on a pull request may grow. GitHub refuses one of over 65,536 characters, and the rest is room
/// for a closing sentence.
pub const MAX_COMMENT_BYTES: usize = 64_000;

/// Control characters, those that reverse or break a line, and the two others that XML forbids.
fn is_unprintable(c: char) -> bool {
    let changes_direction =
        matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    c.is_control() || changes_direction || matches!(c, '\u{2028}' | '\u{2029}' | '\u{fffe}' | '\u{ffff}')
}

/// The text on one line, with a space for each unprintable character.
pub fn plain(text: &str) -> String {
    text.trim_end().chars().map(|c| if is_unprintable(c) { ' ' } else { c }).collect()
}

/// The text on one line, with each unprintable character written as HCL writes it. A fix then still means the same.
pub fn spelled_out(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unprintable(c) {
            shown += &format!("\\u{:04x}", u32::from(c));
        } else {
            shown.push(c);
        }
    }
    shown
}

/// More backticks than the text has in a row, and at least `least`.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

/// A block of code in Markdown. `lines` ends with a line break.
pub fn code_block(language: &str, lines: &str) -> String {
    format!("{0}{language}\n{lines}{0}\n", fence(lines, 3))
}

/// Code within a line of Markdown, where nothing links or mentions anyone.
pub fn code_span(text: &str) -> String {
    let padding = if text.contains('`') { " " } else { "" };
    format!("{0}{padding}{1}{padding}{0}", fence(text, 1), spelled_out(text))
}

/// Prose for Markdown that makes no markup, link or table cell. It escapes only where it must, since people read the
/// file too.
pub(crate) fn markdown_text(raw: &str) -> String {
    let raw = plain(raw);
    let mut escaped = String::new();
    let mut characters = raw.char_indices().peekable();
    while let Some((position, c)) = characters.next() {
        let (before, after) = (&raw[..position], &raw[position + c.len_utf8()..]);
        let starts_block = || before.trim_start().chars().all(|c| c.is_ascii_digit());
        match c {
            // GitHub notifies whoever is named so, in spite of a backslash, unless it is in code.
            '@' if after.starts_with(char::is_alphanumeric) && !before.ends_with(char::is_alphanumeric) => {
                let name = std::iter::from_fn(|| characters.next_if(|(_, c)| c.is_alphanumeric()).map(|(_, c)| c));
                escaped += &format!("`@{}`", name.collect::<String>());
            }
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' | '@' => escaped.extend(['\\', c]),
            ':' if !after.is_empty() && !after.starts_with(' ') => escaped.extend(['\\', c]),
            '.' if before.ends_with(['w', 'W']) && !after.is_empty() => escaped.extend(['\\', c]),
            '-' | '+' | '=' | '.' | ')' if starts_block() => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// Splits text at its backticks, so that every second piece is code. `None` if a span is not closed, or if two have
/// nothing between them and would be read as one.
pub(crate) fn split_at_code(text: &str) -> Option<Vec<&str>> {
    let pieces: Vec<&str> = text.split('`').collect();
    if pieces.len().is_multiple_of(2) || text.contains("``") { None } else { Some(pieces) }
}

/// Like [`markdown_text`], but what the text has between backticks is shown as code.
pub(crate) fn markdown_with_code(raw: &str) -> String {
    // A mention becomes code too, and could run into a span beside it.
    if raw.contains('@') {
        return markdown_text(raw);
    }
    let Some(pieces) = split_at_code(raw) else { return markdown_text(raw) };
    let mut escaped = String::new();
    for (position, piece) in pieces.into_iter().enumerate() {
        if position.is_multiple_of(2) {
            escaped += &markdown_text(piece);
            escaped.extend(piece.ends_with(char::is_whitespace).then_some(' '));
        } else {
            escaped += &code_span(piece);
        }
    }
    escaped
}

/// Code within HTML in Markdown, such as in a `<summary>`, where a code span is not read as one.
pub(crate) fn html_code(text: &str) -> String {
    maud::html! { code { (plain(text)) } }.into_string()
}

/// Text for a Mermaid diagram. All that could end a statement or start markup is written as Mermaid's entity.
pub(crate) fn mermaid_text(text: &str) -> String {
    let spell =
        |c: char| if c.is_alphanumeric() || " ._/,-".contains(c) { c.into() } else { format!("#{};", u32::from(c)) };
    plain(text).chars().map(spell).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_of_a_line_remove_the_same_characters() {
        for c in ['\n', '\u{1b}', '\u{61c}', '\u{200e}', '\u{200f}', '\u{2028}', '\u{202e}', '\u{2069}', '\u{ffff}'] {
            assert_eq!(plain(&format!("a{c}b")), "a b");
            assert_eq!(spelled_out(&format!("a{c}b")), format!("a\\u{:04x}b", u32::from(c)));
        }
    }
}
