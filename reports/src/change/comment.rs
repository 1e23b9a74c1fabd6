//! `report.md` as one comment on a pull request.

use std::path::Path;

use super::{OperationLine, Passage, PassageBody, RootSummary, mermaid, not_reviewed, preamble};
use crate::Report;
use crate::escape::{MAX_COMMENT_BYTES, code_block, code_span, html_code, markdown_text, plain};
use crate::markdown::{fix, list, sign};

/// By this a later run finds the comment, to replace it.
const MARKER: &str = "<!-- applyrace review -->\n";
const CUT: &str = "**More is left out here for want of room. It is in the report's `index.html`.**\n\n";

pub(crate) fn page(report: &Report, folder: &Path) -> String {
    let mut page = match &report.review {
        Some(review) => format!("{MARKER}## applyrace\n\n**{}**\n\n", markdown_text(&review.headline(report))),
        None => "## applyrace\n\n".to_owned(),
    };
    page.extend(preamble(report).iter().map(|words| format!("{}\n\n", markdown_text(words))));
    let summaries = RootSummary::all(report, folder);
    let mut parts: Vec<[String; 2]> = summaries.iter().map(|it| [one_line(it), in_full(it, folder)]).collect();
    parts.extend(not_reviewed(report).map(|it| [String::new(), passage(&it)]));
    add(&mut page, &parts);
    if !report.results.is_empty() {
        let base = report.review.iter().map(|review| format!(", against {:.12}", markdown_text(&review.base)));
        page += &format!("From {}{}.\n", markdown_text(&report.provenance()), base.collect::<String>());
    }
    page
}

/// Each part has a short form and a full one. Every root is named before any gets more room, and the worst get it first.
fn add(page: &mut String, parts: &[[String; 2]]) {
    let (mut reserved, mut is_whole) = (parts.iter().map(|[short, _]| short.len()).sum::<usize>(), true);
    for [short, full] in parts {
        reserved -= short.len();
        // Where not even the short forms fit, they must not crowd the worst roots out.
        if page.len() + full.len() + reserved.min(MAX_COMMENT_BYTES / 2) <= MAX_COMMENT_BYTES {
            *page += full;
            continue;
        } else if page.len() + short.len() <= MAX_COMMENT_BYTES {
            *page += short;
        }
        is_whole = false;
    }
    if !is_whole {
        *page += CUT;
    }
}

fn one_line(summary: &RootSummary<'_>) -> String {
    format!("{} {} **{}**\n\n", sign(summary.tone()), code_span(&summary.name), summary.row.verdict)
}

fn in_full(summary: &RootSummary<'_>, folder: &Path) -> String {
    let RootSummary { row, name, headline, causes, diagram, effects, to_do, basis } = summary;
    let (sign, verdict) = (sign(summary.tone()), row.verdict);
    let all = |passages: &[Passage]| passages.iter().map(passage).collect::<String>();
    if summary.is_safe() {
        // The headline of a safe root has none of the user's text.
        let line = format!("{sign} {} <b>{verdict}</b>. {headline}", html_code(name));
        let body = if basis.is_empty() { "Nothing was assumed.\n\n".to_owned() } else { all(basis) };
        return folded(&line, &body);
    }
    let mut section = format!("### {sign} {}: {verdict}\n\n**{}**\n\n", markdown_text(name), markdown_text(headline));
    section += &all(causes);
    section.extend(diagram.iter().map(|diagram| code_block("mermaid", &mermaid::lines(diagram)) + "\n"));
    section += &all(effects);
    section.extend(summary.proven_fix().map(|found| fix(found, folder)));
    section += &all(to_do);
    section.extend(summary.failed_search().map(|found| fix(found, folder)));
    if !basis.is_empty() {
        section += &folded("What this verdict rests on", &all(basis));
    }
    section
}

fn folded(summary: &str, body: &str) -> String {
    format!("<details><summary>{summary}</summary>\n\n{body}</details>\n\n")
}

fn passage(Passage { lead, body }: &Passage) -> String {
    let body = match body {
        PassageBody::Nothing => String::new(),
        PassageBody::List(items) => list(items.iter().cloned()),
        PassageBody::Code { language, lines } => {
            code_block(language, &lines.iter().map(|line| plain(line) + "\n").collect::<String>()) + "\n"
        }
        PassageBody::Operations { all, are_in_order } => {
            let line =
                |(number, operation)| item(if *are_in_order { format!("{number}.") } else { "-".into() }, operation);
            (1..).zip(all).map(line).collect::<String>() + "\n"
        }
    };
    format!("{}\n\n{body}", markdown_text(lead))
}

fn item(bullet: String, OperationLine { label, detail, place }: &OperationLine) -> String {
    let place = if place.is_empty() { String::new() } else { format!(" at {}", code_span(place)) };
    let detail = if detail.is_empty() { String::new() } else { format!(" — {}", markdown_text(detail)) };
    format!("{bullet} {}{place}{detail}\n", code_span(label))
}
