//! The page for a change or a review. A failure is open on it, and a safe root is one line that can be opened.

use std::path::Path;

use maud::{Markup, html};

use super::{diagram, list, scenario, timeline};
use crate::Report;
use crate::change::{Passage, PassageBody, RootSummary, not_reviewed, preamble};
use crate::escape::plain;

/// Returns the page's title and its body.
pub(super) fn page(report: &Report, folder: &Path) -> (String, Markup) {
    let summaries = RootSummary::all(report, folder);
    let title = match &report.review {
        Some(review) => review.headline(report),
        None => summaries.iter().map(|it| format!("{}: {}", it.name, it.row.verdict)).collect(),
    };
    let body = html! {
        header.of-changes {
            h1 { "applyrace" }
            @if report.review.is_some() { p { strong { (plain(&title)) } } }
            (list("alarms", preamble(report)))
        }
        main.of-changes {
            @for summary in &summaries {
                @if summary.is_safe() { (safe(summary, summaries.len() == 1)) } @else { (unsafe_root(summary, folder)) }
            }
            @if let Some(skipped) = not_reviewed(report) { section { (passage(&skipped)) } }
        }
        footer.of-changes {
            "From " (plain(&report.provenance()))
            @if let Some(review) = &report.review { ", against " (plain(&format!("{:.12}", review.base))) }
            "."
        }
    };
    (title, body)
}

fn safe(RootSummary { row, name, headline, basis, .. }: &RootSummary<'_>, is_alone: bool) -> Markup {
    html! {
        details.root.survives open[is_alone] {
            summary { b { (plain(name)) } " " span.verdict { (row.verdict) } " " (plain(headline)) }
            div.basis { @if basis.is_empty() { p { "Nothing was assumed." } } (passages(basis)) }
        }
    }
}

fn unsafe_root(summary: &RootSummary<'_>, folder: &Path) -> Markup {
    let RootSummary { row, name, headline, causes, diagram, effects, to_do, basis } = summary;
    html! {
        section class={ "root " (summary.tone()) } {
            h2 { (plain(name)) " " span.verdict { (row.verdict) } }
            p.headline { (plain(headline)) }
            (passages(causes))
            @if let Some(diagram) = diagram { (diagram::figures(diagram)) }
            (passages(effects))
            @if let Some(fix) = summary.proven_fix() { (scenario::fix(fix, folder)) }
            (passages(to_do))
            @if let Some(fix) = summary.failed_search() { (scenario::fix(fix, folder)) }
            @if !basis.is_empty() { div.basis { h3 { "What this verdict rests on" } (passages(basis)) } }
            @if let Some(explanation) = row.explanation.as_ref().filter(|it| !it.steps.is_empty()) {
                details { summary { "Every request of the order shown" } div.scrolls { (timeline::table(explanation)) } }
            }
        }
    }
}

fn passages(all: &[Passage]) -> Markup {
    html! { @for one in all { (passage(one)) } }
}

fn passage(Passage { lead, body }: &Passage) -> Markup {
    html! {
        p { (plain(lead)) }
        @match body {
            PassageBody::Nothing => {}
            PassageBody::List(items) => (list("items", items)),
            PassageBody::Code { lines, .. } => pre.command { @for line in lines { (plain(line)) "\n" } },
            PassageBody::Operations { all, are_in_order } => {
                @let items = html! { @for operation in all { li {
                    code { (plain(&operation.label)) }
                    @if !operation.place.is_empty() { " " span.quiet { (plain(&operation.place)) } }
                    @if !operation.detail.is_empty() { span.detail { (plain(&operation.detail)) } }
                } } };
                @if *are_in_order { ol.items { (items) } } @else { ul.items { (items) } }
            }
        }
    }
}
