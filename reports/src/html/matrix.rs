//! Scenarios by strategies. Few strategies are shared, so each cell names its own and no column stays empty.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::{Section, badge, list};
use crate::escape::plain;
use crate::words::Footnotes;
use crate::{ChangeKind, Report, Row, cost};

pub(super) fn matrix(report: &Report, sections: &[Section<'_>]) -> Markup {
    html! {
        table.matrix {
            thead { tr { th { "Scenario" } th { "Strategies: choose one for its timeline or its cost" } } }
            tbody { @for section in sections { (line(report, section)) } }
        }
    }
}

fn line(report: &Report, section: &Section<'_>) -> Markup {
    let (rows, notes) = (section.rows, Footnotes::of(section.rows));
    let cheapest: Vec<_> = cost::cheapest(rows).into_iter().flat_map(|cheapest| cheapest.rows).collect();
    let cell = |position: usize, row: &Row| {
        let target = if row.explanation.is_some() { section.timeline_anchor(position) } else { section.anchor() };
        let change = report.comparison().and_then(|comparison| comparison.of(row));
        html! {
            a class={ "cell " (row.verdict) } href={ "#" (target) } title=(plain(&row.summary)) {
                b { (plain(&row.label())) }
                span {
                    (badge(row)) (notes.marks(row))
                    @if change.is_some_and(|change| change.kind == ChangeKind::Worse) { " " span.flag { "worse" } }
                    @if cheapest.iter().any(|least| std::ptr::eq(*least, row)) { " " span.tag { "cheapest" } }
                }
                small { (row.evidence()) @if row.silent { ", silent" } }
            }
        }
    };
    // Each cluster and engine has a block of its own.
    let mut venues: BTreeMap<_, Vec<Markup>> = BTreeMap::new();
    for (position, row) in rows.iter().enumerate() {
        venues.entry((row.engine, row.venue())).or_default().push(cell(position, row));
    }
    html! {
        tr {
            th scope="row" {
                a href={ "#" (section.anchor()) } { (plain(&rows[0].scenario)) }
                small { (plain(&rows[0].title)) }
            }
            td {
                @for ((_, venue), cells) in &venues {
                    @if !venue.is_empty() { small.venue { (plain(venue.trim_matches([' ', '(', ')']))) } }
                    div.cells { @for cell in cells { (cell) } }
                }
                (list("notes", notes.lines()))
            }
        }
    }
}
