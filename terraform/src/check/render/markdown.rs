//! For a comment on a pull request. The user's words stand only in code, where nothing links or mentions.

use applyrace_reports::escape::{MAX_COMMENT_BYTES, code_block, code_span, spelled_out};

use super::{REMOVED, caveats, count, headline, listed, removal_lines, unjudged_by_doubt, unjudged_line};
use crate::check::{CheckFinding, CheckReport};

/// Renders the verdict, the findings and what was not judged, cut to fit one comment.
pub fn to_markdown(report: &CheckReport) -> String {
    let mut page = format!("### applyrace check\n\n**{}**\n", headline(report));
    if !caveats(report).is_empty() {
        page += &format!("\n{}", listed(&caveats(report), "- ", String::clone));
    }
    let accepted = (!report.accepted.is_empty()).then(|| {
        let line = |finding: &CheckFinding| {
            format!("`{}` {}: {}", finding.id, finding.rule.name(), code_span(&finding.object))
        };
        format!("\n#### Accepted\n\n{}", listed(&report.accepted, "- ", line))
    });
    let removed = (!report.removed.is_empty()).then(|| {
        let lines = removal_lines(report, ["- ", "  - "], code_span);
        format!("\n<details><summary>{} {REMOVED}</summary>\n\n{lines}\n</details>\n", report.removed.len())
    });
    let unjudged = unjudged_by_doubt(report).map(|(doubt, group)| {
        let addresses = listed(group, "- ", |change| unjudged_line(change, code_span));
        format!(
            "\n<details><summary>{} not judged: {}</summary>\n\n{addresses}\n</details>\n",
            group.len(),
            doubt.reason()
        )
    });
    for (shown, section) in
        report.findings.iter().map(finding).chain(accepted).chain(unjudged).chain(removed).enumerate()
    {
        if page.len() + section.len() > MAX_COMMENT_BYTES {
            let left = count(report.findings.len().saturating_sub(shown), "more finding");
            return page
                + &format!("\nThe rest, with {left}, does not fit in a comment. `--format json` has it all.\n");
        }
        page += &section;
    }
    page
}

fn finding(finding: &CheckFinding) -> String {
    let CheckFinding { id, rule, severity, object, parties, harm, assumption, fix, .. } = finding;
    let mut text = format!("\n#### {} `{}`: {}\n\n", severity.name(), rule.name(), code_span(object));
    text += &listed(parties, "- ", |party| format!("{} {}", party.role, code_span(&party.address)));
    let sentences: Vec<&str> = [*harm, finding.noise()].into_iter().chain(*assumption).collect();
    text += &format!("\n{}\n\n**Fix:** {}\n", sentences.join(" "), fix.summary);
    if let Some(hcl) = &fix.hcl {
        let lines: String = hcl.lines().map(|line| spelled_out(line) + "\n").collect();
        text += &format!("\n{}", code_block("hcl", &lines));
    }
    text + &format!("\nTo accept it: `--accept {id}`\n")
}
