//! `report.md` as one comment on a pull request.

use std::path::Path;

use applyrace_model::Verdict;

use super::{Review, by_gravity};
use crate::escape::{MAX_COMMENT_BYTES, code_block, markdown_text, plain};
use crate::markdown::{fix, list, sign};
use crate::{Raced, Report, Row, story};

/// By this a later run finds the comment, to replace it.
const MARKER: &str = "<!-- applyrace review -->";
const CUT: &str = "\n**More is left out here for want of room. It is in the report's `index.html`.**\n\n";

pub(crate) fn page(report: &Report, review: &Review, folder: &Path) -> String {
    let rows = by_gravity(report);
    let mut page = format!("{MARKER}\n## applyrace\n\n**{}**\n\n", markdown_text(&review.headline(report)));
    page.extend(review.about_settings().map(|words| format!("{}\n\n", markdown_text(&words))));
    page += &list(report.error.iter().map(|error| format!("Incomplete: {error}")));
    if !rows.is_empty() {
        page += "| root | verdict | evidence | fix |\n|---|---|---|---|\n";
        add(&mut page, rows.iter().map(|row| line(row)), MAX_COMMENT_BYTES / 4);
        page += "\n";
    }
    let skipped = report.skipped.iter().map(|it| format!("{}: {}", it.scenario, it.reason));
    let skipped = Some(list(skipped)).filter(|list| !list.is_empty()).map(|list| format!("### Not reviewed\n\n{list}"));
    add(&mut page, rows.iter().map(|row| section(row, folder)).chain(skipped), MAX_COMMENT_BYTES);
    if !report.results.is_empty() {
        page +=
            &format!("From {}, against {:.12}.\n", markdown_text(&report.provenance()), markdown_text(&review.base));
    }
    page
}

/// A part that is too long leaves its room to the later ones.
fn add(page: &mut String, parts: impl Iterator<Item = String>, limit: usize) {
    let mut is_whole = true;
    for part in parts {
        if page.len() + part.len() <= limit {
            *page += &part;
        } else {
            is_whole = false;
        }
    }
    if !is_whole {
        *page += CUT;
    }
}

/// A loss fails the job as a wrong end does, so it has that colour.
fn sign_of(row: &Row) -> char {
    sign(if row.loses_data() { Verdict::Fails } else { row.verdict })
}

fn line(row: &Row) -> String {
    let consequence = Some(row.consequence()).filter(|it| !it.is_empty() && row.verdict != Verdict::Inconclusive);
    let evidence = consequence.iter().fold(row.evidence(), |evidence, more| format!("{evidence}; {more}"));
    let fix = row.fix.as_ref().map_or("", |fix| if fix.offer.is_some() { "proven" } else { "none found" });
    format!(
        "| {} | {} **{}** | {} | {fix} |\n",
        markdown_text(&row.scenario),
        sign_of(row),
        row.verdict,
        markdown_text(&evidence)
    )
}

fn section(row: &Row, folder: &Path) -> String {
    let reason = row.reason.iter().flat_map(|reason| reason.lines()).map(|line| plain(line) + "\n").collect::<String>();
    let account = story::of(row, folder).or(Some(reason).filter(|reason| !reason.is_empty()));
    let raced: String = row.raced.iter().flat_map(Raced::lines).map(|line| plain(&line) + "\n").collect();
    if account.is_none() && raced.is_empty() && row.caveats.is_empty() {
        return String::new();
    }
    let mut section = format!("### {} {}: {}\n\n", sign_of(row), markdown_text(&row.scenario), row.verdict);
    section.extend(account.map(|account| code_block("text", &account) + "\n"));
    section.extend(row.fix.iter().map(|found| fix(found, folder)));
    if !raced.is_empty() {
        section += &(code_block("text", &raced) + "\n");
    }
    if !row.caveats.is_empty() {
        section += &format!("What the verdict does not cover:\n\n{}", list(row.caveats.iter().cloned()));
    }
    section
}
