//! Whether a created resource takes over the references to a destroyed one.

use std::collections::{HashMap, HashSet};

use applyrace_model::json::{entries, items};
use serde_json::Value;

use super::Succession;
use super::settings::{at, handles, words};
use crate::object::marked::has_mark;
use crate::plan::{Action, Change, Configuration, Plan, Side};

/// A word that more users than this let go of is looked up in only these.
const MOST_USERS: usize = 64;

/// What one argument of a resource, or one output, comes to hold in the place of what it held.
struct ChangedReference<'p> {
    /// The user's block, or `output.NAME`.
    user: String,
    gained: HashSet<&'p str>,
    has_unknown: bool,
}

/// Every reference that the plan changes.
pub(super) struct ChangedReferences<'p> {
    configuration: &'p Configuration,
    all: Vec<ChangedReference<'p>>,
    by_lost_word: HashMap<&'p str, Vec<usize>>,
}

fn collect<'v>(value: &'v Value, found: &mut HashSet<&'v str>) {
    found.extend(value.as_str().into_iter().flat_map(words));
    for inner in entries(value).map(|(_, inner)| inner).chain(items(value)) {
        collect(inner, found);
    }
}

impl<'p> ChangedReferences<'p> {
    /// A user counts if it is updated, or if it is among the `pairs` and so goes on under another object.
    pub(super) fn of(plan: &'p Plan, pairs: &[Succession<'p>]) -> Self {
        let mut references =
            Self { configuration: plan.configuration(), all: Vec::new(), by_lost_word: HashMap::new() };
        let updated = plan.changes().iter().filter(|change| change.action == Action::Update);
        for (old, new) in updated.map(|change| (change, change)).chain(pairs.iter().map(|pair| (pair.old, pair.new))) {
            for (argument, before) in entries(&old.before) {
                references.add(new.block(), before, &new.after[argument], &new.after_unknown[argument]);
            }
        }
        for (name, output) in plan.outputs() {
            references.add(format!("output.{name}"), &output.before, &output.after, &output.after_unknown);
        }
        references
    }

    fn add(&mut self, user: String, before: &'p Value, after: &'p Value, unknown: &Value) {
        if before == after {
            return;
        }
        let (mut earlier, mut later) = (HashSet::new(), HashSet::new());
        collect(before, &mut earlier);
        collect(after, &mut later);
        for lost in earlier.difference(&later) {
            self.by_lost_word.entry(lost).or_default().push(self.all.len());
        }
        let gained = later.difference(&earlier).copied().collect();
        self.all.push(ChangedReference { user, gained, has_unknown: has_mark(unknown) });
    }

    pub(super) fn lead_from(&self, old: &Change, new: &Change) -> bool {
        handles(old).iter().any(|path| {
            let last_word = |change, side| words(at(change, side, path).value.as_str()?).last();
            let users = last_word(old, Side::Before).and_then(|word| self.by_lost_word.get(word));
            users.into_iter().flatten().take(MOST_USERS).map(|index| &self.all[*index]).any(|changed| {
                last_word(new, Side::After).is_some_and(|word| changed.gained.contains(word))
                    || changed.has_unknown && changed.user != new.block() && self.may_refer(&changed.user, &new.block())
            })
        })
    }

    /// A plan does not show what a local refers to, so one may refer to anything.
    fn may_refer(&self, user: &str, block: &str) -> bool {
        let references = self.configuration.references();
        let (mut seen, mut waiting) = (HashSet::new(), vec![user]);
        while let Some(next) = waiting.pop() {
            for target in references.get(next).into_iter().flatten() {
                if target == block || target.rsplit('.').nth(1) == Some("local") {
                    return true;
                }
                // A data source passes a value on, as a policy document does. Another resource has values of its own.
                let is_a_resource = self.configuration.resource(target).is_some() && !target.contains("data.");
                if !is_a_resource && seen.insert(target) {
                    waiting.push(target);
                }
            }
        }
        false
    }
}
