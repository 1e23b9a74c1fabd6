//! For a terminal or a log.

use applyrace_reports::escape::spelled_out;

use super::listed;
use crate::check::{Finding, Report};

impl Report {
    /// The findings, what was not judged, and last the verdict.
    pub fn to_text(&self) -> String {
        let mut sections: Vec<String> = self.findings.iter().map(finding).collect();
        if !self.accepted.is_empty() {
            let line =
                |finding: &Finding| format!("{} {}: {}", finding.id, finding.rule.name(), spelled_out(&finding.object));
            sections.push(format!("accepted\n{}", listed(&self.accepted, "  ", line)));
        }
        for (doubt, group) in self.unjudged_by_doubt() {
            let addresses = listed(group, "  ", |change| spelled_out(&change.address));
            sections.push(format!("{} not judged: {}\n{addresses}", group.len(), doubt.reason()));
        }
        sections.push([self.headline()].into_iter().chain(self.caveats()).map(|line| line + "\n").collect());
        sections.join("\n")
    }
}

fn finding(finding: &Finding) -> String {
    let Finding { id, rule, severity, object, parties, harm, assumption, fix, .. } = finding;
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
