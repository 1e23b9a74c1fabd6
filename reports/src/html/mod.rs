//! `index.html`: one page with no script, which loads nothing. maud escapes all text.

mod change;
mod diagram;
mod diff;
mod matrix;
mod scenario;
mod timeline;

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use crate::escape::{plain, split_at_code};
use crate::{BaselineChange, ChangeKind, Report, Row, cost};

const MAX_UNFOLDED: usize = 3;

/// The rows of one scenario. Anchors are numbers, so that no name needs to be fit for one.
struct Section<'a> {
    number: usize,
    rows: &'a [Row],
}

impl Section<'_> {
    fn anchor(&self) -> String {
        format!("scenario-{}", self.number)
    }

    fn timeline_anchor(&self, position: usize) -> String {
        format!("timeline-{}-{}", self.number, position + 1)
    }
}

pub(crate) fn page(report: &Report, folder: &Path) -> String {
    // A browser hashes the style after it has dropped any carriage returns that a checkout added.
    let style = include_str!("style.css").replace('\r', "");
    let digest = BASE64_STANDARD.encode(Sha256::digest(&style));
    let policy = format!("default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'");
    let (title, body) = if report.is_of_changes() {
        change::page(report, folder)
    } else {
        (report.headline(), strategies(report, folder))
    };
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(policy);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "applyrace: " (plain(&title)) }
                style { (PreEscaped(style)) }
            }
            body { (body) }
        }
    };
    page.into_string() + "\n"
}

fn strategies(report: &Report, folder: &Path) -> Markup {
    let sections: Vec<Section<'_>> =
        report.scenarios().zip(1..).map(|(rows, number)| Section { number, rows }).collect();
    html! {
        (header(report))
        main {
            (matrix::matrix(report, &sections))
            @if !report.skipped.is_empty() {
                section { h2 { "Skipped" } (list("notes", report.skipped.iter().map(ToString::to_string))) }
            }
            @for section in &sections { (scenario::scenario(section, folder)) }
        }
        footer { (cost::LEGEND) }
    }
}

fn header(report: &Report) -> Markup {
    html! {
        header #top {
            h1 { "applyrace " small { "which ways of applying survive" } }
            p { strong { (report.headline()) } " " span.quiet { "From " (plain(&report.provenance())) "." } }
            (list("alarms", report.alarms()))
            @if let Some(comparison) = report.comparison() {
                p { strong { (comparison.headline()) } }
                @for like in comparison.changes.chunk_by(|a, b| a.kind == b.kind) { (changes(like)) }
            }
        }
    }
}

/// Changes of one kind. Many are folded, to keep the matrix in sight, unless they are for the worse.
fn changes(like: &[BaselineChange]) -> Markup {
    let kind = like[0].kind;
    let list = html! { ul.changes { @for change in like { li class=(kind) { (plain(&change.to_string())) } } } };
    if kind == ChangeKind::Worse || like.len() <= MAX_UNFOLDED {
        return list;
    }
    html! { details class=(kind) { summary { (like.len()) " " (kind) } (list) } }
}

/// Nothing if there are no items.
fn list(class: &str, items: impl IntoIterator<Item = impl AsRef<str>>) -> Markup {
    let items: Vec<String> = items.into_iter().map(|item| plain(item.as_ref())).collect();
    html! { @if !items.is_empty() { ul class=(class) { @for item in items { li { (with_code(&item)) } } } } }
}

/// Text, with what it has between backticks as code.
fn with_code(text: &str) -> Markup {
    let text = plain(text);
    let Some(pieces) = split_at_code(&text) else { return html! { (text) } };
    html! { @for (position, piece) in pieces.iter().enumerate() { @if position.is_multiple_of(2) { (piece) } @else { code { (piece) } } } }
}

fn badge(row: &Row) -> Markup {
    html! {
        span class={ "verdict " (row.verdict) } { (row.verdict) }
        @if row.is_surprise() { " " span.flag { "expected: " (row.expected) } }
    }
}
