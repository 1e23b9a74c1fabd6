//! One scenario: its verdicts beside their costs, and its timelines.

use std::path::Path;

use maud::{Markup, html};

use super::{Section, badge, list, timeline, with_code};
use crate::escape::plain;
use crate::fix::REJECTED;
use crate::words::{Footnotes, RATE_WARNING};
use crate::{Fix, Rate, cost, loss, thresholds};

pub(super) fn scenario(section: &Section<'_>, folder: &Path) -> Markup {
    let (rows, notes) = (section.rows, Footnotes::of(section.rows));
    html! {
        section id=(section.anchor()) {
            h2 { (plain(&rows[0].scenario)) " " small { (plain(&rows[0].title)) } }
            div.scrolls { table.costs {
                thead { tr {
                    th { "strategy" } th { "verdict" } th { (cost::RATE_HEADING) }
                    @for heading in cost::HEADINGS { th.number { (heading) } }
                } }
                tbody { @for (position, row) in rows.iter().enumerate() { tr {
                    th scope="row" { (plain(&row.name())) small { (plain(&row.summary)) } }
                    td {
                        (badge(row)) (notes.marks(row)) " " (row.evidence())
                        @if let Some(seed) = row.seed { ", seed " (seed) }
                        small {
                            (plain(&row.consequence()))
                            @if row.explanation.is_some() { " " a href={ "#" (section.timeline_anchor(position)) } { "timeline" } }
                        }
                    }
                    td { @for rate in &row.rates { (interval(rate)) } }
                    @for cell in cost::cells(row) { td.number { (cell) } }
                } } }
            } }
            (list("findings", cost::sentences(rows).into_iter().chain(thresholds::sentences(rows))))
            (list("findings", rows.iter().flat_map(|row| loss::lines(&row.losses))))
            (list("notes", notes.lines()))
            (list("notes", rows.iter().any(|row| !row.rates.is_empty()).then_some(RATE_WARNING)))
            @for found in rows.iter().flat_map(|row| &row.fix) { (fix(found, folder)) }
            @for (position, row) in rows.iter().enumerate() {
                @if let Some(explanation) = &row.explanation {
                    article id=(section.timeline_anchor(position)) { (timeline::timeline(row, explanation, folder)) }
                }
            }
        }
    }
}

pub(super) fn fix(fix: &Fix, folder: &Path) -> Markup {
    html! {
        h3 { (with_code(&fix.headline())) }
        @if let Some(offer) = &fix.offer {
            p { (with_code(&offer.instruction(folder))) }
            pre.command { @for line in offer.lines() { (line) "\n" } }
        }
        @if !fix.rejected.is_empty() { details { summary { (REJECTED) } (list("notes", fix.rejections())) } }
    }
}

/// Drawn with SVG attributes, since the page's policy allows no inline style.
fn interval(rate: &Rate) -> Markup {
    let (low, high) = rate.interval();
    let x = |share: f64| format!("{:.1}", 4.0 + 152.0 * share);
    html! {
        div.rate {
            (rate.with_interval())
            svg width="160" height="10" aria-hidden="true" {
                line.axis x1=(x(0.0)) x2=(x(1.0)) y1="5" y2="5" {}
                line x1=(x(low)) x2=(x(high)) y1="5" y2="5" {}
                circle cx=(x(rate.share())) cy="5" r="3.5" {}
            }
        }
    }
}
