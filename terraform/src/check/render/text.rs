//! For a terminal or a log.

use applyrace_reports::escape::spelled_out;

use super::{REMOVED, caveats, headline, listed, removal_lines, unjudged_by_doubt, unjudged_line};
use crate::check::{CheckFinding, CheckReport};

/// Renders the findings, what was not judged, and last the verdict.
pub fn to_text(report: &CheckReport) -> String {
    let mut sections: Vec<String> = report.findings.iter().map(finding).collect();
    if !report.accepted.is_empty() {
        let line = |finding: &CheckFinding| {
            format!("{} {}: {}", finding.id, finding.rule.name(), spelled_out(&finding.object))
        };
        sections.push(format!("accepted\n{}", listed(&report.accepted, "  ", line)));
    }
    if !report.removed.is_empty() {
        sections.push(format!("{REMOVED}\n{}", removal_lines(report, ["  ", "    "], spelled_out)));
    }
    for (doubt, group) in unjudged_by_doubt(report) {
        let addresses = listed(group, "  ", |change| unjudged_line(change, spelled_out));
        sections.push(format!("{} not judged: {}\n{addresses}", group.len(), doubt.reason()));
    }
    sections.push([headline(report)].into_iter().chain(caveats(report)).map(|line| line + "\n").collect());
    sections.join("\n")
}

fn finding(finding: &CheckFinding) -> String {
    let CheckFinding { id, rule, severity, object, parties, harm, assumption, fix, .. } = finding;
    let mut text = format!("{}[{}]: {} (id {id})\n", severity.name(), rule.name(), spelled_out(object));
    text += &listed(parties, "  ", |party| format!("{:8} {}", party.role, spelled_out(&party.address)));
    for sentence in [*harm, finding.noise()].into_iter().chain(*assumption) {
        text += &format!("  {sentence}\n");
    }
    text += &format!("  fix: {}\n", fix.summary);
    for line in fix.hcl.iter().flat_map(|hcl| [""].into_iter().chain(hcl.lines())) {
        text += format!("    {}", spelled_out(line)).trim_end();
        text.push('\n');
    }
    text
}
