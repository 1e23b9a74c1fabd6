//! `report.md`, for a job summary or a pull request.

use std::path::Path;

use applyrace_model::Verdict;

use crate::fix::REJECTED;
use crate::terminal::plain;
use crate::words::{Footnotes, RATE_WARNING};
use crate::{Fix, Form, Rate, Report, Row, cost, story, turns};

/// GitHub drops a job summary of over 1 MiB whole.
const MAX_BYTES: usize = 1000 << 10;

pub(crate) fn page(report: &Report, folder: &Path) -> String {
    let mut page = format!("# applyrace\n\n**{}** From {}.\n\n", report.headline(), text(&report.provenance()));
    page += &list(report.alarms());
    if let Some(comparison) = report.comparison() {
        page +=
            &format!("**{}**\n\n{}", comparison.headline(), list(comparison.changes.iter().map(ToString::to_string)));
    }
    page += &format!("{RATE_WARNING}\n\n");
    let mut sections: Vec<String> = report.scenarios().map(|rows| scenario(rows, folder)).collect();
    if !report.skipped.is_empty() {
        sections.push(format!("## Skipped\n\n{}", list(report.skipped.iter().map(ToString::to_string))));
    }
    for section in sections {
        if page.len() + section.len() > MAX_BYTES {
            page += "**The rest is too long for a job summary: see `index.html`.**\n\n";
            break;
        }
        page += &section;
    }
    page + cost::LEGEND + "\n"
}

fn scenario(rows: &[Row], folder: &Path) -> String {
    let notes = Footnotes::of(rows);
    let mut section = format!("## {}\n\n{}\n\n", text(&rows[0].scenario), text(&rows[0].title));
    section +=
        &format!("| strategy | verdict | evidence | {} | {} |\n", cost::RATE_HEADING, cost::HEADINGS.join(" | "));
    section += "|---|---|---|---|--:|--:|--:|--:|--:|\n";
    for row in rows {
        let surprise = if row.is_surprise() { format!(" (expected: {})", row.expected) } else { String::new() };
        let verdict = format!("{} **{}**{surprise}{}", sign(row.verdict), row.verdict, text(&notes.marks(row)));
        let evidence = [row.evidence(), row.consequence()].join("; ");
        let rates: Vec<String> = row.rates.iter().map(Rate::with_interval).collect();
        let cells = [text(&row.name()), verdict, text(evidence.trim_end_matches("; ")), rates.join("; ")];
        section += &format!("| {} | {} |\n", cells.join(" | "), cost::cells(row).join(" | "));
    }
    section += &format!("\n{}", list(notes.lines().chain(cost::sentences(rows)).chain(turns::sentences(rows))));
    let stories: Vec<String> = rows.iter().filter_map(|row| story::of(row, folder)).collect();
    if !stories.is_empty() {
        let open = if rows.iter().any(Row::is_surprise) { " open" } else { "" };
        let block = fenced("text", &stories.join("\n"));
        section += &format!("<details{open}><summary>How it goes wrong</summary>\n\n{block}\n</details>\n\n");
    }
    section.extend(rows.iter().flat_map(|row| &row.fix).map(|found| fix(found, folder)));
    section
}

pub(crate) fn fix(fix: &Fix, folder: &Path) -> String {
    let mut section = format!("**{}**\n\n", text(&fix.headline()));
    if let Some(offer) = &fix.offer {
        let language = match offer.form {
            Form::Patch => "diff",
            Form::Blocks => "hcl",
            Form::Commands => "sh",
        };
        let lines: String = offer.lines().map(|line| line + "\n").collect();
        section += &format!("{}\n\n{}\n", text(&offer.instruction(folder)), fenced(language, &lines));
    }
    if !fix.rejected.is_empty() {
        section += &format!("<details><summary>{REJECTED}</summary>\n\n{}</details>\n\n", list(fix.rejections()));
    }
    section
}

pub(crate) fn sign(verdict: Verdict) -> char {
    match verdict {
        Verdict::Survives => '🟢',
        Verdict::Degraded => '🟡',
        Verdict::Flaky => '🟠',
        Verdict::Fails => '🔴',
        Verdict::Inconclusive => '🟣',
    }
}

pub(crate) fn list(items: impl IntoIterator<Item = String>) -> String {
    let lines: String = items.into_iter().map(|item| format!("- {}\n", text(item.trim_start()))).collect();
    if lines.is_empty() { lines } else { lines + "\n" }
}

/// The fence is longer than any run of backticks inside it.
pub(crate) fn fenced(language: &str, lines: &str) -> String {
    let fence = "`".repeat(lines.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("{fence}{language}\n{lines}{fence}\n")
}

/// Users' text makes no markup, link or table cell. Escapes only where needed, since people read the file too.
pub(crate) fn text(raw: &str) -> String {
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
            ':' if !after.starts_with(' ') => escaped.extend(['\\', c]),
            '.' if before.ends_with(['w', 'W']) && !after.is_empty() => escaped.extend(['\\', c]),
            '-' | '+' | '=' | '.' | ')' if starts_block() => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}
