//! What the user is told about a slice, grouped so that a large plan gives few lines.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};

/// How many subjects a sentence names before it counts the rest.
const NAMED: usize = 4;

#[derive(Default)]
pub(super) struct SliceNotes {
    /// How many changes of each type.
    left_out: BTreeMap<String, usize>,
    made_up: Remarks,
    unjudged: Remarks,
}

/// Each remark with all that it is about.
#[derive(Default)]
struct Remarks(IndexMap<String, IndexSet<String>>);

impl SliceNotes {
    pub(super) fn left_out(&mut self, resource_type: &str) {
        *self.left_out.entry(resource_type.to_owned()).or_default() += 1;
    }

    pub(super) fn made_up(&mut self, subject: &str, remark: &str) {
        self.made_up.add(subject, remark);
    }

    pub(super) fn has_unjudged(&self) -> bool {
        !self.unjudged.0.is_empty()
    }

    pub(super) fn unjudged(&mut self, subject: &str, remark: &str) {
        self.unjudged.add(subject, remark);
    }

    /// Left out, made up and unjudged.
    pub(super) fn sentences(self) -> (Vec<String>, Vec<String>, Vec<String>) {
        let total: usize = self.left_out.values().sum();
        let mut types: Vec<_> = self.left_out.into_iter().collect();
        types.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        let types = list(types.iter().map(|(name, count)| format!("{count} {name}")), "other types");
        let plural = if total == 1 { "" } else { "s" };
        let left_out = (total > 0).then(|| format!("{total} change{plural} outside Kubernetes: {types}"));
        (left_out.into_iter().collect(), self.made_up.sentences(), self.unjudged.sentences())
    }
}

impl Remarks {
    fn add(&mut self, subject: &str, remark: &str) {
        self.0.entry(remark.to_owned()).or_default().insert(subject.to_owned());
    }

    fn sentences(self) -> Vec<String> {
        self.0.into_iter().map(|(remark, all)| format!("{}: {remark}", list(all.into_iter(), "more"))).collect()
    }
}

fn list(items: impl ExactSizeIterator<Item = String>, rest: &str) -> String {
    if items.len() <= NAMED + 1 {
        return items.collect::<Vec<_>>().join(", ");
    }
    let others = items.len() - NAMED;
    format!("{} and {others} {rest}", items.take(NAMED).collect::<Vec<_>>().join(", "))
}
