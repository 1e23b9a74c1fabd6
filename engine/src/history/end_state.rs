//! What an order leaves behind, in a form that can be compared with another order's.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use applyrace_model::ObjectId;
use serde::{Deserialize, Serialize};

use super::{Breach, Detail, HIDDEN};
use crate::search::{Footprint, Trace};

const SAME_END: &str = "every order ends the same";
const MAX_SHOWN_CHARS: usize = 200;

/// Each field's value, by its path. An object that exists has at least the empty path.
pub type Fields = BTreeMap<String, String>;

/// One object, as it was before a trial and as the trial left it.
#[derive(Debug)]
pub struct ObjectEnd {
    /// `None` for a resource's arguments.
    pub id: Option<ObjectId>,
    /// Its fields before the trial.
    pub before: Fields,
    /// Its fields at the end.
    pub after: Fields,
    /// Whether its values must stay out of reports.
    pub is_secret: bool,
    /// What was read to get these ends.
    pub reads: Footprint,
}

/// The objects that an order wrote, by a name that is the same in every trial.
#[derive(Debug, Default)]
pub struct EndState(pub BTreeMap<String, ObjectEnd>);

/// A field that two ends disagree on.
struct Mismatch<'e> {
    field: FieldName,
    object: &'e ObjectEnd,
    values: [Option<&'e String>; 2],
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct FieldName {
    object: String,
    path: String,
}

impl EndState {
    /// How much more it holds than the start did. Of two ends, the one that has lost something is the smaller.
    pub(crate) fn gain(&self) -> (i64, i64) {
        let sum = |measure: fn(&Fields) -> usize| -> i64 {
            self.0.values().map(|object| measure(&object.after) as i64 - measure(&object.before) as i64).sum()
        };
        (sum(Fields::len), sum(|fields| fields.values().map(String::len).sum()))
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        self.0.keys().eq(other.0.keys()) && self.0.values().zip(other.0.values()).all(|(a, b)| a.after == b.after)
    }

    fn mismatches<'e>(&'e self, other: &'e Self) -> Vec<Mismatch<'e>> {
        let mut mismatches = Vec::new();
        for (name, object) in self.0.iter().chain(other.0.iter().filter(|(name, _)| !self.0.contains_key(*name))) {
            let sides = [self, other].map(|end| end.0.get(name).map_or(&object.before, |written| &written.after));
            for path in sides.iter().flat_map(|fields| fields.keys()).collect::<BTreeSet<_>>() {
                let values = sides.map(|fields| fields.get(path));
                if values[0] != values[1] {
                    mismatches.push(Mismatch {
                        field: FieldName { object: name.clone(), path: path.clone() },
                        object,
                        values,
                    });
                }
            }
        }
        mismatches
    }
}

/// The fields that were seen to differ between two runs of one order: times, random values and the like.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Chance {
    /// The fields that are always there, with another value each time.
    values: BTreeSet<FieldName>,
    /// The fields that come and go.
    keys: BTreeSet<FieldName>,
}

impl Chance {
    pub(crate) fn learn(&mut self, once: &EndState, again: &EndState) {
        for Mismatch { field, values, .. } in once.mismatches(again) {
            if values.contains(&None) { &mut self.keys } else { &mut self.values }.insert(field);
        }
    }

    /// A copy without the fields of objects whose names must not be saved.
    pub fn without(&self, is_hidden: impl Fn(&str) -> bool) -> Self {
        let kept =
            |fields: &BTreeSet<FieldName>| fields.iter().filter(|field| !is_hidden(&field.object)).cloned().collect();
        Self { values: kept(&self.values), keys: kept(&self.keys) }
    }

    fn explains(&self, mismatch: &Mismatch<'_>) -> bool {
        self.keys.contains(&mismatch.field)
            || (self.values.contains(&mismatch.field) && !mismatch.values.contains(&None))
    }

    pub(crate) fn explains_all(&self, one: &EndState, other: &EndState) -> bool {
        one.mismatches(other).iter().all(|mismatch| self.explains(mismatch))
    }
}

/// A field that an end has otherwise than its reference.
pub struct Departure<'e> {
    /// The name of the object or the resource.
    pub name: String,
    /// The path of the field.
    pub path: String,
    /// The object, if the field belongs to one.
    pub id: Option<&'e ObjectId>,
    /// Whether the reference has no such object at all.
    pub is_extra_object: bool,
    /// The field's value in the reference, if it has one.
    pub meant: Option<&'e String>,
}

/// The order whose end every other must share.
#[derive(Clone)]
pub struct Reference {
    /// The order that led to this end.
    pub trace: Trace,
    /// What that order left behind.
    pub end: Rc<EndState>,
    /// The fields that differ even between two runs of one order.
    pub chance: Chance,
}

impl Reference {
    /// `chance` is what is known of `end`'s own.
    pub fn departures<'e>(&'e self, end: &'e EndState, chance: &Chance) -> Vec<Departure<'e>> {
        let departure =
            |Mismatch { field: FieldName { object: name, path }, object, values }: Mismatch<'e>| Departure {
                meant: values[1],
                is_extra_object: self.end.0.get(&name).map_or(&object.before, |it| &it.after).is_empty(),
                id: object.id.as_ref(),
                name,
                path,
            };
        let mismatches = end.mismatches(&self.end).into_iter();
        mismatches.filter(|it| !self.chance.explains(it) && !chance.explains(it)).map(departure).collect()
    }

    pub(crate) fn breach(&self, end: &EndState) -> Option<Breach> {
        let mut breach = Breach { name: SAME_END.to_owned(), ..Breach::default() };
        let mut whole = None;
        for mismatch in end.mismatches(&self.end).into_iter().filter(|mismatch| !self.chance.explains(mismatch)) {
            let Mismatch { field: FieldName { object, path }, object: end, values } = mismatch;
            breach.concerns.merge(&end.reads);
            let [here, there] = values.map(|value| match value {
                None => "absent".to_owned(),
                Some(_) if path.is_empty() => "there".to_owned(),
                Some(_) if end.is_secret => HIDDEN.to_owned(),
                // The part of it that was cut could be half of a secret.
                Some(value) if value.chars().count() > MAX_SHOWN_CHARS => format!("{} bytes", value.len()),
                Some(value) => serde_json::Value::from(value.as_str()).to_string(),
            });
            let subject =
                if path.is_empty() { whole.insert(object.clone()).clone() } else { format!("{object}: {path}") };
            // Of an object that only one end has, no field is news.
            if path.is_empty() || whole.as_ref() != Some(&object) {
                breach.details.push(Detail::Difference(format!("{subject} is {here}, and in another order {there}")));
            }
        }
        (!breach.details.is_empty()).then_some(breach)
    }
}
