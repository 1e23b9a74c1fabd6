//! Scenarios by strategies. Few strategies are shared, so each cell names its own and no column stays empty.

use maud::{Markup, html};

use super::{Section, badge, list};
use crate::terminal::plain;
use crate::words::Footnotes;
use crate::{ChangeKind, Report, cost};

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
    html! {
        tr {
            th scope="row" {
                a href={ "#" (section.anchor()) } { (plain(&rows[0].scenario)) }
                small { (plain(&rows[0].title)) }
            }
            td {
                div.cells {
                    @for (position, row) in rows.iter().enumerate() {
                        @let target = if row.explanation.is_some() { section.timeline_anchor(position) } else { section.anchor() };
                        @let change = report.comparison().and_then(|comparison| comparison.of(row));
                        a class={ "cell " (row.verdict) } href={ "#" (target) } title=(plain(&row.summary)) {
                            b { (plain(&row.name())) }
                            span {
                                (badge(row)) (notes.marks(row))
                                @if change.is_some_and(|change| change.kind == ChangeKind::Worse) { " " span.flag { "worse" } }
                                @if cheapest.iter().any(|least| std::ptr::eq(*least, row)) { " " span.tag { "cheapest" } }
                            }
                            small { (row.evidence()) @if row.silent { ", silent" } }
                        }
                    }
                }
                (list("notes", notes.lines()))
            }
        }
    }
}
