//! What an apply is going to do, and in what order it must. Each call carries its own operation's place in that, so that
//! a rule can tell an object that is yet to come from one that something else provides.

use std::collections::{BTreeSet, HashMap};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use applyrace_engine::search::{AccessMode, AccessReason, Footprint};
use applyrace_model::Time;
use applyrace_model::json::{entries, items};
use applyrace_model::type_table::uses;
use bytes::Bytes;
use serde_json::Value;

use crate::action::ActionEffect;

/// The type whose only work is to wait.
pub const SLEEP: &str = "time_sleep";
/// What is written there keeps nothing in use.
const PROSE: [&str; 3] = ["tags", "tags_all", "description"];

/// One resource of a plan, or of the state beside it.
#[derive(Debug, Default)]
pub struct OutlinedResource {
    /// The address, as the user wrote it.
    pub address: String,
    /// The address without its instance keys.
    pub block: String,
    /// The type, by [its one name](uses::canonical).
    pub resource_type: String,
    /// Its attributes before the apply, or null.
    pub before: Value,
    /// Its attributes after the apply as far as they are known, or null.
    pub after: Value,
    /// Shaped like `after`, with `true` where a value is known only after the apply.
    pub after_unknown: Value,
    /// The arguments that its block sets.
    pub arguments: BTreeSet<String>,
    /// The blocks that the state says it depends on.
    pub dependencies: Vec<String>,
    /// What the apply does to it. A replacement is a removal and an addition.
    pub effects: Vec<ActionEffect>,
    /// Whether its operations send calls. Those on the store send none, so only the graph tells when they end.
    pub sends_calls: bool,
}

/// One operation: the position of its resource, and what it does to that.
pub type OperationKey = (usize, ActionEffect);

/// What is known of the time before an operation starts.
#[derive(Debug, Default)]
struct Antecedents {
    /// Each operation that has ended by then, with the least time that has passed since.
    ended: HashMap<OperationKey, Time>,
    /// The least time that slow operations have taken since the start of the apply.
    lead: Time,
}

/// The resources of one apply, with the order of their operations.
#[derive(Debug)]
pub struct ApplyOutline {
    pub(crate) resources: Vec<OutlinedResource>,
    antecedents: HashMap<OperationKey, Antecedents>,
    /// For each string in the state: the resources that have it, each with the attribute that it is in.
    mentions: HashMap<String, Vec<(usize, String)>>,
}

/// Among a request's extensions: the operation that has sent it.
#[derive(Clone, Debug)]
pub struct ApplyOperation {
    pub(crate) outline: Arc<ApplyOutline>,
    pub(crate) key: OperationKey,
}

/// The strings in a value, at any depth.
pub(crate) fn strings_in(value: &Value) -> Vec<&str> {
    let inner = entries(value).map(|(_, inner)| inner).chain(items(value)).flat_map(strings_in);
    value.as_str().filter(|text| !text.is_empty()).into_iter().chain(inner).collect()
}

/// A string, and the id in one such as `integrations/ID`.
pub(crate) fn spellings(text: &str) -> impl Iterator<Item = &str> {
    let id = text.split_once('/').map(|(_, id)| id).filter(|id| !id.contains('/') && !text.starts_with("arn:"));
    [text].into_iter().chain(id)
}

impl OutlinedResource {
    /// The least time that an operation on it takes.
    fn takes(&self, effect: ActionEffect) -> Time {
        let written = |duration: &Value| {
            let length = duration.as_str().and_then(|text| humantime::parse_duration(text).ok()).unwrap_or_default();
            Time::millis(u64::try_from(length.as_millis()).unwrap_or(u64::MAX))
        };
        match (self.resource_type.as_str(), effect) {
            (SLEEP, ActionEffect::Adds) => written(&self.after["create_duration"]),
            (SLEEP, ActionEffect::Removes) => written(&self.before["destroy_duration"]),
            (other, ActionEffect::Adds) => uses::table().slow.get(other).map_or(Time::ZERO, |span| span.min),
            _ => Time::ZERO,
        }
    }
}

impl ApplyOutline {
    /// `must_precede` says whether one operation has ended before another starts, in every apply.
    pub fn new(resources: Vec<OutlinedResource>, must_precede: impl Fn(OperationKey, OperationKey) -> bool) -> Self {
        let mut keys = Vec::new();
        let mut mentions: HashMap<String, Vec<(usize, String)>> = HashMap::new();
        for (position, resource) in resources.iter().enumerate() {
            keys.extend(resource.effects.iter().map(|effect| (position, *effect)));
            for (attribute, value) in entries(&resource.before).filter(|(name, _)| !PROSE.contains(&name.as_str())) {
                for text in strings_in(value).into_iter().flat_map(spellings) {
                    mentions.entry(text.to_owned()).or_default().push((position, attribute.clone()));
                }
            }
        }
        let earlier_than = |then| keys.iter().copied().filter(|first| must_precede(*first, then)).collect();
        let mut ordered: Vec<(OperationKey, Vec<OperationKey>)> =
            keys.iter().map(|it| (*it, earlier_than(*it))).collect();
        // An operation waits for more than any that it waits for, so each comes after all of those.
        ordered.sort_by_key(|(_, earlier)| earlier.len());

        let mut antecedents: HashMap<OperationKey, Antecedents> = HashMap::new();
        for (key, earlier) in ordered {
            let mut own = Antecedents { ended: earlier.iter().map(|it| (*it, Time::ZERO)).collect(), lead: Time::ZERO };
            for (position, effect) in earlier {
                let takes = resources[position].takes(effect);
                let Some(before_it) = antecedents.get(&(position, effect)).filter(|_| takes > Time::ZERO) else {
                    continue;
                };
                for (first, since) in &before_it.ended {
                    own.ended.entry(*first).and_modify(|known| *known = (*since + takes).max(*known));
                }
                // A sleep makes a race rarer, and does not remove it.
                if resources[position].resource_type != SLEEP {
                    own.lead = own.lead.max(before_it.lead + takes);
                }
            }
            antecedents.insert(key, own);
        }
        Self { resources, antecedents, mentions }
    }

    /// The mark for the requests of one of its operations.
    pub fn operation(self: &Arc<Self>, key: OperationKey) -> ApplyOperation {
        ApplyOperation { outline: self.clone(), key }
    }

    /// The least time between the end of `first` and the start of `then`. `None` if nothing orders them so.
    pub(crate) fn time_between(&self, first: OperationKey, then: OperationKey) -> Option<Time> {
        self.antecedents.get(&then)?.ended.get(&first).copied()
    }

    pub(crate) fn must_precede(&self, first: OperationKey, then: OperationKey) -> bool {
        self.time_between(first, then).is_some()
    }

    /// By how much slow operations hold `late` back for longer than they do `early`.
    pub(crate) fn head_start(&self, early: OperationKey, late: OperationKey) -> Time {
        if self.must_precede(late, early) { Time::ZERO } else { self.lead(late) - self.lead(early) }
    }

    /// The same, up to the end of `late`.
    pub(crate) fn time_to_end_of(&self, early: OperationKey, late: OperationKey) -> Time {
        let end = self.lead(late) + self.resources[late.0].takes(late.1);
        if self.must_precede(late, early) { Time::ZERO } else { end - self.lead(early) }
    }

    fn lead(&self, key: OperationKey) -> Time {
        self.antecedents.get(&key).map_or(Time::ZERO, |it| it.lead)
    }

    /// The resources that have this string before the apply, each with the attribute that it is in.
    pub(crate) fn mentioning(&self, text: &str) -> &[(usize, String)] {
        self.mentions.get(text).map_or(&[], Vec::as_slice)
    }

    /// The footprint of a call that makes an operation's progress known, or that depends on it.
    pub(crate) fn progress_of(&self, (position, effect): OperationKey, mode: AccessMode) -> Footprint {
        let mut footprint = Footprint::default();
        footprint.add(&("progress of", &self.resources[position].address, effect), mode, AccessReason::Rule);
        footprint
    }
}

impl ApplyOperation {
    pub(crate) fn of(request: &http::Request<Bytes>) -> Option<&Self> {
        request.extensions().get()
    }

    pub(crate) fn resource(&self) -> &OutlinedResource {
        &self.outline.resources[self.key.0]
    }

    pub(crate) fn effect(&self) -> ActionEffect {
        self.key.1
    }
}

impl PartialEq for ApplyOperation {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.outline, &other.outline) && self.key == other.key
    }
}

impl Eq for ApplyOperation {}

impl Hash for ApplyOperation {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key.hash(state);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_sleeps_and_the_slow_operations_between_two_operations_count() {
        let made = |resource_type: &str, duration: &str| OutlinedResource {
            resource_type: resource_type.to_owned(),
            after: json!({"create_duration": duration}),
            effects: vec![ActionEffect::Adds],
            ..OutlinedResource::default()
        };
        let resources = vec![
            made("aws_iam_role", ""),
            made(SLEEP, "10s"),
            made(SLEEP, "1.5s"),
            made("aws_lambda_function", ""),
            made(SLEEP, "1h"),
            made("aws_eks_cluster", ""),
        ];
        let edges = [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3), (4, 3), (5, 3)];
        let outline = ApplyOutline::new(resources, |first, then| edges.contains(&(first.0, then.0)));
        let key = |position| (position, ActionEffect::Adds);
        assert_eq!(outline.time_between(key(0), key(3)), Some(Time::millis(11_500)));
        assert_eq!(outline.time_between(key(4), key(3)), Some(Time::ZERO));
        assert_eq!(outline.time_between(key(3), key(0)), None);
        assert_eq!(outline.head_start(key(0), key(3)), Time::minutes(5));
    }
}
