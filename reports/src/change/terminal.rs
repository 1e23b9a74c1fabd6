//! The report on a change, for a terminal.

use std::path::Path;

use console::Style;

use super::{OperationLine, Passage, PassageBody, RootSummary, not_reviewed, preamble};
use crate::escape::plain;
use crate::terminal::{columns, verdict};
use crate::{Fix, Report};

pub(crate) fn report(report: &Report, folder: &Path) -> String {
    let (summaries, mut text) = (RootSummary::all(report, folder), String::new());
    // A safe root is one line, unless there is nothing else to read.
    let (safe, told): (Vec<_>, Vec<_>) = summaries.iter().partition(|it| it.is_safe() && summaries.len() > 1);
    for summary in told {
        text += &(columns("", &[first_line(summary)]) + &details(summary, folder) + "\n");
    }
    if !safe.is_empty() {
        text += &(columns("", &safe.into_iter().map(first_line).collect::<Vec<_>>()) + "\n");
    }
    text.extend(not_reviewed(report).map(|it| passage(&it, "") + "\n"));
    let last_lines = report.review.iter().map(|review| review.headline(report)).chain(preamble(report));
    text + &last_lines.map(|line| plain(&line) + "\n").collect::<String>()
}

fn first_line(RootSummary { row, name, headline, .. }: &RootSummary<'_>) -> Vec<String> {
    vec![Style::new().bold().apply_to(plain(name)).to_string(), verdict(row), plain(headline)]
}

fn details(summary: &RootSummary<'_>, folder: &Path) -> String {
    let block = |passages: &[Passage]| passages.iter().map(|it| passage(it, "  ")).collect::<String>();
    let fix = |fix: Option<&Fix>| fix.map(|it| textwrap::indent(&it.text(folder), "  ")).unwrap_or_default();
    let blocks = [
        block(&summary.causes) + &block(&summary.effects),
        fix(summary.proven_fix()) + &block(&summary.to_do) + &fix(summary.failed_search()),
        block(&summary.basis),
    ];
    blocks.iter().filter(|block| !block.is_empty()).map(|block| format!("\n{block}")).collect()
}

fn passage(Passage { lead, body }: &Passage, indent: &str) -> String {
    let body = match body {
        PassageBody::Nothing => String::new(),
        PassageBody::List(items) => items.iter().map(|item| format!("{indent}  - {}\n", plain(item))).collect(),
        PassageBody::Code { lines, .. } => lines.iter().map(|line| format!("{indent}  {}\n", plain(line))).collect(),
        PassageBody::Operations { all, are_in_order } => {
            let cells = |(number, OperationLine { label, detail, place }): (usize, &OperationLine)| {
                let number = if *are_in_order { number.to_string() } else { String::new() };
                vec![number, plain(label), plain(place), plain(detail)]
            };
            columns(&format!("{indent}  "), &(1..).zip(all).map(cells).collect::<Vec<_>>())
        }
    };
    format!("{indent}{}\n{body}", plain(lead))
}
