//! `report.md`, for a job summary or a pull request.

use std::path::Path;

use applyrace_model::Verdict;

use crate::escape::{code_block, markdown_text, markdown_with_code};
use crate::fix::REJECTED;
use crate::words::{Footnotes, RATE_WARNING};
use crate::{Fix, Form, Rate, Report, Row, cost, story, thresholds};

/// GitHub drops a job summary of over 1 MiB whole.
const MAX_BYTES: usize = 1000 << 10;

pub(crate) fn page(report: &Report, folder: &Path) -> String {
    let mut page =
        format!("# applyrace\n\n**{}** From {}.\n\n", report.headline(), markdown_text(&report.provenance()));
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
    let mut section = format!("## {}\n\n{}\n\n", markdown_text(&rows[0].scenario), markdown_text(&rows[0].title));
    section +=
        &format!("| strategy | verdict | evidence | {} | {} |\n", cost::RATE_HEADING, cost::HEADINGS.join(" | "));
    section += "|---|---|---|---|--:|--:|--:|--:|--:|\n";
    for row in rows {
        let surprise = if row.is_surprise() { format!(" (expected: {})", row.expected) } else { String::new() };
        let verdict =
            format!("{} **{}**{surprise}{}", sign(row.verdict), row.verdict, markdown_text(&notes.marks(row)));
        let evidence = [row.evidence(), row.consequence()].join("; ");
        let rates: Vec<String> = row.rates.iter().map(Rate::with_interval).collect();
        let cells =
            [markdown_text(&row.name()), verdict, markdown_text(evidence.trim_end_matches("; ")), rates.join("; ")];
        section += &format!("| {} | {} |\n", cells.join(" | "), cost::cells(row).join(" | "));
    }
    section += &format!("\n{}", list(notes.lines().chain(cost::sentences(rows)).chain(thresholds::sentences(rows))));
    let stories: Vec<String> = rows.iter().filter_map(|row| story::of(row, folder)).collect();
    if !stories.is_empty() {
        let open = if rows.iter().any(Row::is_surprise) { " open" } else { "" };
        let block = code_block("text", &stories.join("\n"));
        section += &format!("<details{open}><summary>How it goes wrong</summary>\n\n{block}\n</details>\n\n");
    }
    section.extend(rows.iter().flat_map(|row| &row.fix).map(|found| fix(found, folder)));
    section
}

pub(crate) fn fix(fix: &Fix, folder: &Path) -> String {
    let mut section = format!("**{}**\n\n", markdown_with_code(&fix.headline()));
    if let Some(offer) = &fix.offer {
        let language = match offer.form {
            Form::Patch => "diff",
            Form::Blocks => "hcl",
            Form::Commands => "sh",
        };
        let lines: String = offer.lines().map(|line| line + "\n").collect();
        section += &format!("{}\n\n{}\n", markdown_with_code(&offer.instruction(folder)), code_block(language, &lines));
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
    let lines: String =
        items.into_iter().map(|item| format!("- {}\n", markdown_with_code(item.trim_start()))).collect();
    if lines.is_empty() { lines } else { lines + "\n" }
}
