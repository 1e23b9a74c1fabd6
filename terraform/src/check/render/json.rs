//! For programs. Fields may be added within one `format`.

use serde_json::{Value, json};

use crate::check::{Finding, Report, Verdict};

impl Report {
    /// All of the report, as one JSON object.
    pub fn to_json(&self) -> String {
        let verdict = match self.verdict() {
            Verdict::Unsafe => "unsafe",
            Verdict::CannotJudge => "cannot-judge",
            Verdict::Warnings => "warnings",
            Verdict::NothingFound => "nothing-found",
            Verdict::Safe => "safe",
        };
        let unjudged =
            self.unjudged.iter().map(|change| json!({ "address": change.address, "reason": change.doubt.name() }));
        let mut report = json!({
            "format": 1,
            "verdict": verdict,
            "changes": self.changes,
            "graph": self.with_graph,
            "complete": self.complete,
            "unused_accepts": self.unused_accepts,
        });
        // Moved in, since the macro would copy them.
        report["findings"] = self.findings.iter().map(finding).collect();
        report["accepted"] = self.accepted.iter().map(finding).collect();
        report["unjudged"] = unjudged.collect();
        format!("{report:#}\n")
    }
}

fn finding(finding: &Finding) -> Value {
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
