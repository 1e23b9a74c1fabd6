//! A report as text, Markdown or JSON, and the sentences that they share.

mod json;
mod markdown;
mod text;

use super::{Doubt, Finding, Report, Severity, Unjudged, Verdict};

/// How many addresses one list shows, except in JSON.
const LISTED: usize = 10;

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

impl Doubt {
    fn name(self) -> &'static str {
        match self {
            Self::NeedsGraph => "needs-graph",
            Self::TooManyRivals => "too-many-rivals",
            Self::UnknownOrder => "unknown-order",
            Self::UnknownCluster => "unknown-cluster",
            Self::UnknownName => "unknown-name",
            Self::UnknownFields => "unknown-fields",
            Self::UnknownContents => "unknown-contents",
            Self::HelmOwned => "helm-owned",
            Self::UnknownRead => "unknown-read",
            Self::Action => "action",
            Self::Deferred => "deferred",
            Self::UnknownType => "unknown-type",
        }
    }

    fn reason(self) -> &'static str {
        match self {
            Self::NeedsGraph => "cannot judge without --graph: a destroy and another resource name one object",
            Self::TooManyRivals => "too many resources name one object; apply the destroys on their own",
            Self::UnknownOrder => "needs an object that this plan creates, and only --graph shows whether it waits",
            Self::UnknownCluster => "a namesake may be in the same cluster or account, or in another",
            Self::UnknownName => "the name is known only after the apply",
            Self::UnknownFields => "the fields or their manager are known only after the apply",
            Self::UnknownContents => "a plan does not show which objects a Helm release holds; --root or --chart does",
            Self::HelmOwned => "the destroyed object is marked as Helm's, and a release may still hold it",
            Self::UnknownRead => "read during the apply, which may be changing the object that it reads",
            Self::Action => "a plan does not show what an action does",
            Self::Deferred => "deferred to a later plan",
            Self::UnknownType => "the check does not know the resource type",
        }
    }
}

impl Finding {
    fn noise(&self) -> &'static str {
        if self.silent { "Silent: the apply can report success." } else { "Loud: the apply reports an error." }
    }
}

impl Report {
    fn headline(&self) -> String {
        let (errors, warnings) =
            (count(self.count(Severity::Error), "error"), count(self.count(Severity::Warning), "warning"));
        let changes = count(self.changes, "change");
        match self.verdict() {
            Verdict::Unsafe => format!("Unsafe: {errors} and {warnings} in {changes}."),
            Verdict::CannotJudge if self.with_graph => format!("Cannot judge: {warnings} in {changes}."),
            Verdict::CannotJudge => format!("Cannot judge without --graph: {warnings} in {changes}."),
            Verdict::Warnings => format!("No errors, and {warnings} in {changes}."),
            Verdict::NothingFound if self.accepted.is_empty() => format!("Nothing found in {changes}."),
            Verdict::NothingFound => format!("Nothing new found in {changes}."),
            Verdict::Safe => format!("Safe: no rule found anything in {changes}."),
        }
    }

    fn caveats(&self) -> Vec<String> {
        let mut caveats = Vec::new();
        if !self.unjudged.is_empty() {
            caveats.push(format!("{} could not be judged, and may hide a race.", count(self.unjudged.len(), "change")));
        }
        if !self.with_graph
            && self.unjudged.iter().any(|change| matches!(change.doubt, Doubt::NeedsGraph | Doubt::UnknownOrder))
        {
            caveats.push("Run `terraform graph -plan=tfplan > plan.dot`, and add `--graph plan.dot`.".to_owned());
        }
        if !self.complete {
            caveats.push("The plan leaves resources out, as -target does. Their changes were not seen.".to_owned());
        }
        if !self.accepted.is_empty() {
            caveats.push(format!("{} accepted.", count(self.accepted.len(), "finding")));
        }
        caveats.extend(self.unused_accepts.iter().map(|id| format!("The accepted id {id} names no finding.")));
        caveats
    }

    fn unjudged_by_doubt(&self) -> impl Iterator<Item = (Doubt, &[Unjudged])> {
        self.unjudged
            .chunk_by(|one, other| one.doubt == other.doubt)
            .filter_map(|group| Some((group.first()?.doubt, group)))
    }
}

/// The first few of a list, each on a line, and how many more there are.
fn listed<T>(items: &[T], indent: &str, line: impl Fn(&T) -> String) -> String {
    let more = (items.len() > LISTED).then(|| format!("and {} more", items.len() - LISTED));
    items.iter().take(LISTED).map(line).chain(more).map(|line| format!("{indent}{line}\n")).collect()
}
