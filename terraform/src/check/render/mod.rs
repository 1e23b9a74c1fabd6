//! A report as text, Markdown or JSON, and the sentences that they share.

mod json;
mod markdown;
mod text;

pub use self::json::to_json;
pub use self::markdown::to_markdown;
pub use self::text::to_text;
use super::{CheckReport, CheckVerdict, Removal, Severity, Unjudged, UnjudgedReason};

/// How many addresses one list shows, except in JSON.
const LISTED: usize = 10;
const REMOVED: &str = "deleted with what it holds";

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn headline(report: &CheckReport) -> String {
    let (errors, warnings) =
        (count(report.count(Severity::Error), "error"), count(report.count(Severity::Warning), "warning"));
    let changes = count(report.changes, "change");
    match report.verdict() {
        CheckVerdict::Unsafe => format!("Unsafe: {errors} and {warnings} in {changes}."),
        CheckVerdict::CannotJudge
            if report.unjudged.iter().all(|change| change.doubt != UnjudgedReason::NeedsGraph) =>
        {
            format!("Cannot judge: {warnings} in {changes}.")
        }
        CheckVerdict::CannotJudge => format!("Cannot judge without --graph: {warnings} in {changes}."),
        CheckVerdict::Warnings => format!("No errors, and {warnings} in {changes}."),
        CheckVerdict::NothingFound if report.accepted.is_empty() => format!("Nothing found in {changes}."),
        CheckVerdict::NothingFound => format!("Nothing new found in {changes}."),
        CheckVerdict::Safe => format!("Safe: no rule found anything in {changes}."),
    }
}

fn caveats(report: &CheckReport) -> Vec<String> {
    let mut caveats = Vec::new();
    if !report.unjudged.is_empty() {
        caveats.push(format!("{} could not be judged, and may hide a race.", count(report.unjudged.len(), "change")));
    }
    if !report.with_graph
        && report
            .unjudged
            .iter()
            .any(|change| matches!(change.doubt, UnjudgedReason::NeedsGraph | UnjudgedReason::UnknownOrder))
    {
        caveats.push("Run `terraform graph -plan=tfplan > plan.dot`, and add `--graph plan.dot`.".to_owned());
    }
    if !report.complete {
        caveats.push("The plan leaves resources out, as -target does. Their changes were not seen.".to_owned());
    }
    if !report.accepted.is_empty() {
        caveats.push(format!("{} accepted.", count(report.accepted.len(), "finding")));
    }
    caveats.extend(report.unused_accepts.iter().map(|id| format!("The accepted id {id} names no finding.")));
    caveats
}

/// `show` makes the user's words safe for the format.
fn unjudged_line(change: &Unjudged, show: fn(&str) -> String) -> String {
    show(&change.address) + &change.id().map(|id| format!(" (id {id})")).unwrap_or_default()
}

/// Every resource of a namespace is named, since each is a surprise that its owner may have to hear of.
fn removal_lines(report: &CheckReport, indents: [&str; 2], show: fn(&str) -> String) -> String {
    let mut lines = String::new();
    for Removal { address, object, contents } in &report.removed {
        let more = if contents.is_empty() { "" } else { ", and with it:" };
        lines += &format!("{}{}: {}{more}\n", indents[0], show(address), show(object));
        lines.extend(contents.iter().map(|address| format!("{}{}\n", indents[1], show(address))));
    }
    lines
}

fn unjudged_by_doubt(report: &CheckReport) -> impl Iterator<Item = (UnjudgedReason, &[Unjudged])> {
    report
        .unjudged
        .chunk_by(|one, other| one.doubt == other.doubt)
        .filter_map(|group| Some((group.first()?.doubt, group)))
}

/// The first few of a list, each on a line, and how many more there are.
fn listed<T>(items: &[T], indent: &str, line: impl Fn(&T) -> String) -> String {
    let more = (items.len() > LISTED).then(|| format!("and {} more", items.len() - LISTED));
    items.iter().take(LISTED).map(line).chain(more).map(|line| format!("{indent}{line}\n")).collect()
}
