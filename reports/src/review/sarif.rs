//! `report.sarif`, in SARIF 2.1.0, for code scanning.

use applyrace_model::Verdict;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{SourceLine, by_gravity};
use crate::change::headline;
use crate::escape::plain;
use crate::{Report, Row, loss};

const ESCAPED_IN_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// Each verdict that is a finding, with its level and its meaning.
const RULES: [(Verdict, &str, &str); 4] = [
    (Verdict::Fails, "error", "The apply ends wrong in every order tried"),
    (Verdict::Flaky, "error", "The apply ends wrong in some orders"),
    (Verdict::Degraded, "warning", "No order tried ends wrong, but data is lost, or something is down on the way"),
    (Verdict::Inconclusive, "warning", "The apply could not be judged"),
];

pub(crate) fn log(report: &Report) -> String {
    let rule = |(verdict, level, meaning): (Verdict, &str, &str)| json!({"id": verdict, "shortDescription": {"text": meaning}, "defaultConfiguration": {"level": level}});
    let driver = json!({"name": "applyrace", "version": env!("CARGO_PKG_VERSION"), "rules": RULES.map(rule)});
    let results: Vec<Value> = by_gravity(report).into_iter().filter_map(result).collect();
    let invocations = [json!({"executionSuccessful": report.error.is_none()})];
    let run = json!({"tool": {"driver": driver}, "invocations": invocations, "results": results});
    format!(
        "{:#}\n",
        json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})
    )
}

fn result(row: &Row) -> Option<Value> {
    let (verdict, level, _) = RULES.iter().find(|(verdict, ..)| *verdict == row.verdict)?;
    let mut lines = vec![format!("{}: {verdict}. {}", row.scenario, headline(row))];
    lines.extend(loss::lines(&row.losses));
    lines.extend(row.reason.iter().flat_map(|reason| reason.lines()).map(str::to_owned));
    for explanation in row.explanation.iter() {
        lines.extend(explanation.causes.iter().chain(&explanation.errors).chain(&explanation.rules).cloned());
    }
    lines.extend(row.fix.iter().map(|fix| fix.headline()));
    // `[text](target)` would be a link.
    let message = lines.iter().map(|line| plain(line).replace("](", "] (")).collect::<Vec<_>>().join("\n");
    let place = |SourceLine { file, line }: &SourceLine| {
        let uri = utf8_percent_encode(file, ESCAPED_IN_A_PATH).to_string();
        json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}})
    };
    Some(json!({
        "ruleId": verdict,
        "level": if row.loses_data() { "error" } else { level },
        "message": {"text": message},
        "locations": row.location.iter().map(place).collect::<Vec<_>>(),
        // Code scanning tells findings apart only by the first, which it would otherwise make from a line that roots share.
        "partialFingerprints": {
            "primaryLocationLineHash": format!("{}:1", hex::encode(&Sha256::digest(&row.scenario)[..8])),
            "root/v1": row.scenario,
        },
    }))
}
