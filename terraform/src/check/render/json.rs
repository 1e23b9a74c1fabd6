//! For programs. Fields may be added within one `format`.

use serde_json::{Value, json};

use crate::check::{CheckFinding, CheckReport, CheckVerdict, Removal};

/// Renders all of the report as one JSON object.
pub fn to_json(report: &CheckReport) -> String {
    let verdict = match report.verdict() {
        CheckVerdict::Unsafe => "unsafe",
        CheckVerdict::CannotJudge => "cannot-judge",
        CheckVerdict::Warnings => "warnings",
        CheckVerdict::NothingFound => "nothing-found",
        CheckVerdict::Safe => "safe",
    };
    let unjudged = report
        .unjudged
        .iter()
        .map(|change| json!({ "address": change.address, "reason": change.doubt.name(), "id": change.id() }));
    let mut document = json!({
        "format": 1,
        "verdict": verdict,
        "changes": report.changes,
        "graph": report.with_graph,
        "complete": report.complete,
        "unused_accepts": report.unused_accepts,
    });
    // Moved in, since the macro would copy them.
    document["findings"] = report.findings.iter().map(finding).collect();
    document["accepted"] = report.accepted.iter().map(finding).collect();
    document["unjudged"] = unjudged.collect();
    let removal = |it: &Removal| json!({ "address": it.address, "object": it.object, "contents": it.contents });
    document["removed"] = report.removed.iter().map(removal).collect();
    format!("{document:#}\n")
}

fn finding(finding: &CheckFinding) -> Value {
    json!({
        "id": finding.id,
        "rule": finding.rule.name(),
        "severity": finding.severity.name(),
        "object": finding.object,
        "addresses": finding.parties.iter().map(|party| &party.address).collect::<Vec<_>>(),
        "actions": finding.parties.iter().map(|party| party.role).collect::<Vec<_>>(),
        "harm": finding.harm,
        "silent": finding.silent,
        "assumption": finding.assumption,
        "fix": { "summary": finding.fix.summary, "hcl": finding.fix.hcl },
    })
}
