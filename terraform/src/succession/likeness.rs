//! Whether a destroyed resource and a created one have the same key, or the same settings.

use std::collections::{BTreeSet, HashSet};

use applyrace_model::json::{entries, items};
use applyrace_model::placeholder::has_token;
use applyrace_model::type_table;
use serde_json::Value;

use super::settings::{HANDLES, at, handles, is_empty, key, key_arguments, own_names, words};
use crate::object::marked::Attribute;
use crate::plan::{Change, Plan, Side, address};

/// These follow from other arguments, or are no part of the object.
const DERIVED: [&str; 5] = ["tags_all", "timeouts", "object", "yaml_body_parsed", "effective_labels"];

/// These say where an object is, so one that differs only in them has been moved there.
const PLACES: [&str; 5] = ["region", "location", "namespace", "resource_group_name", "final_snapshot_identifier"];

/// A shorter part of a name could be in any text by chance.
const SHORTEST_NAME_PART: usize = 3;

/// A longer list is compared only in its order.
const LONGEST_SET: usize = 16;

/// The store makes up the texts that a provider would choose. A constant such as `SIGN_VERIFY` is a default instead.
fn may_be_made_up(value: &Value) -> bool {
    let Some(text) = value.as_str() else { return items(value).iter().any(may_be_made_up) };
    let is_a_constant =
        text.contains('_') && text.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
    !text.is_empty() && !is_a_constant
}

/// What the pairs that are known say of the values that refer to them.
#[derive(Default)]
pub(super) struct Translation {
    /// Each word of an old object's handles, with the word that its successor has in that place.
    successors: HashSet<(String, String)>,
    /// The words that stand for old objects whose successors' handles may not be known yet.
    replaced: HashSet<String>,
}

impl Translation {
    pub(super) fn learn(&mut self, old: &Change, new: &Change) {
        for path in handles(old) {
            let Ok(Some(before)) = at(old, Side::Before, &path).text() else { continue };
            self.replaced.extend(words(before).last().map(str::to_owned));
            let Ok(Some(after)) = at(new, Side::After, &path).text() else { continue };
            let differing = words(before).zip(words(after)).filter(|(before, after)| before != after);
            self.successors.extend(differing.map(|(before, after)| (before.to_owned(), after.to_owned())));
        }
    }

    fn mentions_a_replaced_object(&self, value: &Value) -> bool {
        let mut inner = entries(value).map(|(_, inner)| inner).chain(items(value));
        value.as_str().is_some_and(|text| words(text).any(|word| self.replaced.contains(word)))
            || inner.any(|inner| self.mentions_a_replaced_object(inner))
    }
}

/// Whether two resources must have the same names to be equal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum NameRule {
    Compare,
    Ignore,
}

/// The comparison of one destroyed resource with one created one.
pub(super) struct Resemblance<'c> {
    translation: &'c Translation,
    old: &'c Change,
    new: &'c Change,
    /// Whether a value that is unknown or made up is taken to be equal. That errs towards a loss, which must not be
    /// missed. For something that serves, it would make an outage of two unrelated rules.
    is_lenient: bool,
    ignored: BTreeSet<String>,
    /// The old resource's names in lower case, each with the new one's. Other settings may be made from them.
    renames: Vec<(String, String)>,
    /// The words of the two sides' names. A setting of something that holds data may differ by those.
    name_parts: [BTreeSet<String>; 2],
}

impl<'c> Resemblance<'c> {
    pub(super) fn of(translation: &'c Translation, old: &'c Change, new: &'c Change) -> Self {
        let is_lenient = type_table::row(&old.resource_type).is_none_or(|row| row.holds.is_some());
        Self {
            translation,
            old,
            new,
            is_lenient,
            ignored: BTreeSet::new(),
            renames: Vec::new(),
            name_parts: Default::default(),
        }
    }

    /// Whether the keys are equal, where the old one names an object whose successor the new one names.
    pub(super) fn has_one_key(mut self) -> bool {
        self.is_lenient = false;
        let new = Attribute::of(self.new, Side::After);
        let is_equal = |argument: &String| match (&self.old.before[argument], new.get(argument)) {
            (before, after) if after.is_unknown() && is_empty(before) => true,
            (before, after) => self.is_equal(before, after, None),
        };
        let names_its_object = |argument: &String| own_names(self.old).contains(argument);
        // An object's own name is among the replaced words if it was paired by that name before.
        let is_named_later = key_arguments(self.old).any(|it| new.get(it).is_unknown() && names_its_object(it));
        key(self.old, Side::Before).is_some() && !is_named_later && key_arguments(self.old).all(is_equal)
    }

    pub(super) fn has_equal_settings(mut self, plan: &Plan, names: NameRule) -> bool {
        if names == NameRule::Ignore {
            self.ignore_names();
        }
        let written = plan.configuration().resource(&self.new.block()).map(|block| &block.expressions);
        let new = Attribute::of(self.new, Side::After);
        self.members_are_equal(&self.old.before, new, written.filter(|it| it.is_object()), &self.ignored)
    }

    fn ignore_names(&mut self) {
        let names = own_names(self.old);
        self.ignored.extend(names.iter().map(|name| format!("{name}_prefix")).chain(PLACES.map(str::to_owned)));
        let paths = names.iter().map(|name| vec![name.clone()]);
        let nested = [["metadata", "name"], ["metadata", "namespace"], ["tags", "Name"]];
        let nested = nested.iter().map(|path| path.map(str::to_owned).to_vec());
        for path in paths.chain(nested).chain(handles(self.old)) {
            let texts = [at(self.old, Side::Before, &path), at(self.new, Side::After, &path)].map(|it| it.text().ok());
            if let [Some(Some(before)), Some(Some(after))] = texts {
                self.rename(before, after);
            }
        }
        // The key of an attachment's instance is often its policy, and another policy is another grant.
        if self.is_lenient {
            let [before, after] = [self.old, self.new].map(|change| address::Instance::parse(&change.address));
            self.rename(before.name, after.name);
            self.rename(before.key.trim_matches(['[', '"', ']']), after.key.trim_matches(['[', '"', ']']));
        }
        if let Some((before, after)) =
            super::own_object(self.old, Side::Before).zip(super::own_object(self.new, Side::After))
        {
            self.rename(before.name(), after.name());
            self.rename(
                before.namespace.as_deref().unwrap_or_default(),
                after.namespace.as_deref().unwrap_or_default(),
            );
        }
        self.ignored.extend(names);
    }

    /// Notes the two names, and the parts in which they differ: `orders` and `sales` for `acme-orders` and `acme-sales`.
    fn rename(&mut self, before: &str, after: &str) {
        let (before, after) = (before.to_lowercase(), after.to_lowercase());
        let only_in = |one: &str, other: &str| {
            let others: Vec<&str> = other.split(|c: char| !c.is_alphanumeric()).collect();
            one.split(|c: char| !c.is_alphanumeric()).find(|part| !others.contains(part)).map(str::to_owned)
        };
        let parts = only_in(&before, &after).zip(only_in(&after, &before)).filter(|_| self.is_lenient);
        for (known, name) in self.name_parts.iter_mut().zip([&before, &after]).filter(|_| self.is_lenient) {
            let parts = name.split(|c: char| !c.is_alphanumeric());
            known.extend(parts.filter(|part| part.len() >= SHORTEST_NAME_PART).map(str::to_owned));
        }
        let renames = [(before, after)].into_iter().chain(parts);
        self.renames.extend(renames.filter(|(before, after)| !before.is_empty() && before != after));
    }

    /// `written` has the expressions of the block's arguments, if the plan has those.
    fn members_are_equal(
        &self,
        old: &Value,
        new: Attribute,
        written: Option<&Value>,
        ignored: &BTreeSet<String>,
    ) -> bool {
        let is_equal = |name: &String| {
            let (before, after, expression) = (&old[name], new.get(name), written.map(|block| &block[name]));
            let is_an_id = ["id", "arn", "uid"].contains(&name.rsplit('_').next().unwrap_or_default());
            let is_the_provider_s = match expression {
                Some(Value::Null) => after.is_unknown() || may_be_made_up(after.value),
                Some(_) => false,
                None => after.is_unknown() || is_an_id && HANDLES.contains(&name.as_str()) || name == "uid",
            };
            // A result may be a list of objects, none of whose members is written either.
            let within = match expression {
                Some(Value::Null) if self.is_lenient => expression,
                _ => expression.and_then(|blocks| blocks.as_array()?.first()),
            };
            is_the_provider_s || self.is_equal(before, after, within)
        };
        let names = entries(old).chain(entries(new.value)).map(|(name, _)| name);
        names.filter(|name| !ignored.contains(*name) && !DERIVED.contains(&name.as_str())).all(is_equal)
    }

    fn is_equal(&self, old: &Value, new: Attribute, written: Option<&Value>) -> bool {
        match (old, new.value) {
            _ if new.is_unknown() => self.is_lenient || self.translation.mentions_a_replaced_object(old),
            _ if is_empty(old) && is_empty(new.value) => true,
            (Value::String(before), Value::String(after)) => self.texts_are_equal(before, after),
            // A tag that only one side has, and that only repeats its name.
            (Value::String(text), Value::Null) => self.is_only_a_name(Side::Before, text),
            (Value::Null, Value::String(text)) => self.is_only_a_name(Side::After, text),
            (Value::Object(_) | Value::Null, Value::Object(_) | Value::Null) => {
                self.members_are_equal(old, new, written, &BTreeSet::new())
            }
            (Value::Array(before), Value::Array(after)) if before.len() == after.len() => {
                let is_somewhere = |item: &Value| new.elements().any(|other| self.is_equal(item, other, written));
                before.iter().zip(new.elements()).all(|(item, other)| self.is_equal(item, other, written))
                    || (2..=LONGEST_SET).contains(&before.len()) && before.iter().all(is_somewhere)
            }
            (before, after) => before == after,
        }
    }

    fn without_names(&self, side: Side, text: &str) -> String {
        let parts = self.name_parts[side as usize].iter().rev();
        let rest = parts.fold(text.to_lowercase(), |text, part| text.replace(part, ""));
        rest.chars().filter(|c| c.is_alphanumeric()).collect()
    }

    fn is_only_a_name(&self, side: Side, text: &str) -> bool {
        !self.name_parts[side as usize].is_empty() && self.without_names(side, text).is_empty()
    }

    fn texts_are_equal(&self, old: &str, new: &str) -> bool {
        let is_renamed = |before: &str, after: &str| {
            let (before, after) = (before.to_lowercase(), after.to_lowercase());
            self.renames.iter().any(|(from, to)| before.replace(from, to) == after)
        };
        let is_equal = |(before, after): (&str, &str)| {
            before.trim_end_matches('.') == after.trim_end_matches('.')
                || self.is_lenient && has_token(before) && has_token(after)
                || self.translation.successors.contains(&(before.to_owned(), after.to_owned()))
                || is_renamed(before, after)
        };
        // A state has the whole version, where the configuration may give only its start.
        let is_the_same_version = old.strip_prefix(new).is_some_and(|rest| rest.starts_with('.'))
            && old.starts_with(|c: char| c.is_ascii_digit());
        let differs_by_names = || {
            self.name_parts.iter().all(|parts| !parts.is_empty())
                && self.without_names(Side::Before, old) == self.without_names(Side::After, new)
        };
        old == new
            || is_the_same_version && self.is_lenient
            || is_renamed(old, new)
            || differs_by_names()
            || words(old).count() == words(new).count() && words(old).zip(words(new)).all(is_equal)
    }
}
