//! Plain or coloured lines for a terminal.

use std::path::Path;

use applyrace_scenarios::{Time, Verdict};
use console::{Style, measure_text_width, pad_str};

use crate::words::{RATE_WARNING, count};
use crate::{Explanation, Part, Report, Row};

const MAX_STEPS: usize = 12;

/// Users' text cannot move the cursor or start a line of its own.
pub fn plain(text: &str) -> String {
    text.trim_end().chars().map(|c| if c.is_control() { ' ' } else { c }).collect()
}

fn verdict(row: &Row) -> String {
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
    plain(&format!("{} {}: {}, {} ({:.1} s)", row.scenario, row.label(), row.verdict, row.evidence(), row.seconds))
}

/// Each scenario's table, and how each failure comes about. `folder` is where the report is saved.
pub fn report(report: &Report, folder: &Path) -> String {
    let mut text = String::new();
    for rows in report.results.chunk_by(|a, b| a.scenario == b.scenario) {
        text += &format!("{}\n", scenario(rows, folder));
    }
    text + &summary(report)
}

/// The same, for the rows of one scenario.
pub fn scenario(rows: &[Row], folder: &Path) -> String {
    rows.iter().fold(table(rows), |text, row| text + &failure(row, folder))
}

fn table(rows: &[Row]) -> String {
    let mut notes: Vec<&String> = Vec::new();
    let mut lines = Vec::new();
    for row in rows {
        let mut remarks = vec![plain(&row.consequence())];
        if !row.is_as_expected() && row.verdict != Verdict::Inconclusive {
            remarks.push(Style::new().bold().apply_to(format!("(expected: {})", row.expected)).to_string());
        }
        for caveat in &row.caveats {
            let number = notes.iter().position(|note| *note == caveat).unwrap_or_else(|| {
                notes.push(caveat);
                notes.len() - 1
            });
            remarks.push(format!("[{}]", number + 1));
        }
        lines.push(vec![plain(&row.label()), verdict(row), row.evidence(), remarks.join(" ").trim().to_owned()]);
    }
    let heading = rows
        .first()
        .map(|row| format!("{}   {}", Style::new().bold().apply_to(plain(&row.scenario)), plain(&row.title)));
    let notes: String = notes.iter().zip(1..).map(|(note, number)| format!("  [{number}] {}\n", plain(note))).collect();
    format!("{}\n{}{notes}", heading.unwrap_or_default().trim_end(), columns("  ", &lines))
}

fn failure(row: &Row, folder: &Path) -> String {
    let Some(explanation) =
        row.explanation.as_ref().filter(|_| row.verdict != Verdict::Degraded || !row.is_as_expected())
    else {
        return String::new();
    };
    let mut text = format!("\n{} {}", plain(&row.label()), plain(&explanation.harm()));
    text += &match &explanation.causes[..] {
        [] if row.verdict == Verdict::Fails && row.exhaustive => " in every order:\n".to_owned(),
        [] => " in this order:\n".to_owned(),
        causes => {
            format!(" when\n  {}\n", causes.iter().map(|cause| plain(cause)).collect::<Vec<_>>().join("\n  and "))
        }
    };
    text += &steps(explanation, |part| part != Part::Other);
    text + &row.replay_command(folder).map(|command| format!("  {}\n", plain(&command))).unwrap_or_default()
}

/// The steps that are `shown`, and what the apply reports.
pub fn steps(explanation: &Explanation, shown: impl Fn(Part) -> bool) -> String {
    let mut steps: Vec<_> = explanation.steps.iter().filter(|step| shown(step.part)).collect();
    let mut spare = if shown(Part::Other) { usize::MAX } else { MAX_STEPS };
    let all = steps.len();
    steps.retain(|step| step.part == Part::Racing || spare.checked_sub(1).inspect(|left| spare = *left).is_some());
    let is_timed = steps.iter().any(|step| step.at > Time::ZERO);
    let lines: Vec<_> = (steps.iter())
        .map(|step| {
            let at = if is_timed { format!("at {}", step.at) } else { String::new() };
            vec![
                format!("{:>3}", step.number),
                at,
                plain(&step.operation),
                plain(&format!("{} {}", step.verb, step.object)),
                plain(&step.result()),
            ]
        })
        .collect();
    let more = (all > steps.len()).then(|| format!("     and {}\n", count((all - steps.len()) as u64, "more step")));
    let errors: String =
        explanation.errors.iter().take(MAX_STEPS).map(|error| format!("    {}\n", plain(error))).collect();
    format!("{}{}  {}\n{errors}", columns("  ", &lines), more.unwrap_or_default(), explanation.reported())
}

fn summary(report: &Report) -> String {
    let rows = &report.results;
    let tally = |verdict: Verdict| rows.iter().filter(|row| row.verdict == verdict).count();
    let verdicts = [Verdict::Survives, Verdict::Degraded, Verdict::Flaky, Verdict::Fails, Verdict::Inconclusive];
    let tallies: Vec<String> =
        verdicts.into_iter().filter(|&v| tally(v) > 0).map(|v| format!("{} {v}", tally(v))).collect();
    let unexpected: Vec<&Row> =
        rows.iter().filter(|row| !row.is_as_expected() && row.verdict != Verdict::Inconclusive).collect();
    let mut text = format!("{}: {}.", count(rows.len() as u64, "verdict"), tallies.join(", "));
    text += if rows.iter().all(Row::is_as_expected) { " All are as expected.\n" } else { "\n" };
    for row in unexpected {
        text += &format!(
            "Not as expected: {} {} is {}, not {}.\n",
            plain(&row.scenario),
            plain(&row.label()),
            row.verdict,
            row.expected
        );
    }
    if rows.iter().any(|row| !row.exhaustive && !row.rates.is_empty()) {
        text += &format!("{RATE_WARNING}\n");
    }
    text
}
