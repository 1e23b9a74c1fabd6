//! Plain or coloured lines for a terminal.

use std::path::Path;

use applyrace_model::Verdict;
use console::{Style, measure_text_width, pad_str};

use crate::escape::plain;
pub use crate::story::steps;
use crate::words::{Footnotes, RATE_WARNING};
pub use crate::wrap::wrap;
use crate::{Raced, Report, Row, cost, story, thresholds};

pub(crate) fn verdict(row: &Row) -> String {
    let style = match row.verdict {
        Verdict::Survives => Style::new().green(),
        Verdict::Degraded => Style::new().yellow(),
        Verdict::Flaky | Verdict::Fails => Style::new().red(),
        Verdict::Inconclusive => Style::new().magenta(),
    };
    style.bold().apply_to(row.verdict.to_string().to_uppercase()).to_string()
}

/// Aligns cells in columns. The last of each line is not padded.
pub fn columns(indent: &str, lines: &[Vec<String>]) -> String {
    let width = |column: usize| {
        lines.iter().filter_map(|cells| cells.get(column)).map(|cell| measure_text_width(cell)).max().unwrap_or(0)
    };
    let widths: Vec<usize> = (0..lines.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    let line = |cells: &Vec<String>| {
        let padded: Vec<_> = cells
            .iter()
            .zip(&widths)
            .filter(|(_, width)| **width > 0)
            .map(|(cell, &width)| pad_str(cell, width, console::Alignment::Left, None))
            .collect();
        format!("{indent}{}\n", padded.join("  ").trim_end())
    };
    lines.iter().map(line).collect()
}

/// One line for a row that has just been judged.
pub fn progress_line(row: &Row) -> String {
    plain(&format!("{} {}: {}, {} ({:.1} s)", row.scenario, row.name(), row.verdict, row.evidence(), row.seconds))
}

/// What is said of each change, or each scenario's tables and how its failures come about. `folder` is where the report
/// is saved.
pub fn report(report: &Report, folder: &Path) -> String {
    if report.is_of_changes() {
        return crate::change::terminal::report(report, folder);
    }
    report.scenarios().map(|rows| scenario(rows, folder) + "\n").collect::<String>() + &summary(report)
}

/// The same, with the verdicts only.
pub fn overview(report: &Report) -> String {
    report.scenarios().map(|rows| verdicts(rows) + "\n").collect::<String>() + &summary(report)
}

/// The tables and the failures of one scenario.
pub fn scenario(rows: &[Row], folder: &Path) -> String {
    // Among other rows, the table says enough about an outage that was expected.
    let told = rows.iter().filter(|row| rows.len() == 1 || row.verdict != Verdict::Degraded || row.is_surprise());
    let stories: String = told.filter_map(|row| story::of(row, folder)).map(|story| format!("\n{story}")).collect();
    let fixes: String = rows.iter().flat_map(|row| &row.fix).map(|fix| format!("\n{}", fix.text(folder))).collect();
    verdicts(rows) + &costs(rows) + &stories + &fixes
}

fn verdicts(rows: &[Row]) -> String {
    let notes = Footnotes::of(rows);
    let line = |row: &Row| {
        let mut remark = if row.reasons().is_empty() { plain(&row.consequence()) } else { String::new() };
        if row.is_surprise() {
            remark += &format!(" {}", Style::new().bold().apply_to(format!("(expected: {})", row.expected)));
        }
        vec![plain(&row.name()), verdict(row), row.evidence(), (remark + &notes.marks(row)).trim().to_owned()]
    };
    let heading = rows
        .first()
        .map(|row| format!("{}   {}", Style::new().bold().apply_to(plain(&row.scenario)), plain(&row.title)));
    let table = columns("  ", &rows.iter().map(line).collect::<Vec<_>>());
    let reasons = indented(rows.iter().flat_map(Row::reasons).map(|line| format!("  - {line}")));
    // The strategies of one change race the same resources.
    let raced = indented(rows.iter().find_map(|row| row.raced.as_ref()).into_iter().flat_map(Raced::lines));
    format!("{}\n{table}{reasons}{raced}{}", heading.unwrap_or_default().trim_end(), indented(notes.lines()))
}

fn costs(rows: &[Row]) -> String {
    let mut lines = Vec::new();
    for row in rows {
        for (position, rate) in row.rates.iter().enumerate() {
            let (name, cells) = if position == 0 { (plain(&row.name()), cost::cells(row)) } else { Default::default() };
            lines.push([name, rate.with_interval()].into_iter().chain(cells).collect());
        }
    }
    if !lines.is_empty() {
        let headings = ["cost", cost::RATE_HEADING].into_iter().chain(cost::HEADINGS);
        lines.insert(0, headings.map(|heading| Style::new().dim().apply_to(heading).to_string()).collect());
    }
    let text = columns("  ", &lines) + &indented(cost::sentences(rows).into_iter().chain(thresholds::sentences(rows)));
    if text.is_empty() { text } else { format!("\n{text}") }
}

fn indented(lines: impl Iterator<Item = String>) -> String {
    lines.map(|line| format!("  {}\n", plain(&line))).collect()
}

fn summary(report: &Report) -> String {
    let mut text = String::new();
    if !report.skipped.is_empty() {
        text += &format!("Skipped:\n{}\n", indented(report.skipped.iter().map(ToString::to_string)));
    }
    if let Some(comparison) = report.comparison() {
        text +=
            &format!("{}\n{}\n", comparison.headline(), indented(comparison.changes.iter().map(ToString::to_string)));
    }
    let warning = report.results.iter().any(|row| !row.rates.is_empty()).then(|| RATE_WARNING.to_owned());
    let lines = [report.headline()].into_iter().chain(report.alarms()).chain(warning);
    text + &lines.map(|line| plain(&line) + "\n").collect::<String>()
}
