//! Values that only one object may hold at a time, such as the priority of a listener's rule.

use std::collections::BTreeMap;

use applyrace_engine::search::{AccessMode, AccessReason};
use serde::Deserialize;

use super::row::RowHead;
use super::{Assessment, Objection, tables};
use crate::action::AwsAction;
use crate::errors::Refused;
use crate::outline::ApplyOperation;
use crate::parameters;

#[derive(Deserialize)]
pub(crate) struct ScarceValueRow {
    /// Its calls give an object its values, in place of any that it had.
    #[serde(flatten)]
    pub(crate) head: RowHead,
    /// The member that gives a value.
    value: String,
    /// The member that names what the values are unique in. With none, they are so in the call's region.
    within: Option<String>,
    /// The whole paths by which calls name the object. The first is also its member in the reply to a create.
    ids: Vec<String>,
    /// The calls that give the object's values back.
    freed_by: Vec<String>,
    pub(crate) error: Refused,
}

#[derive(Clone, Default)]
struct HeldValues {
    within: String,
    values: Vec<String>,
    /// The resource that has taken them, unless that was before the change.
    taken_by: Option<String>,
}

/// What each object holds, by the position of the row and the object's id.
#[derive(Clone, Default)]
pub(super) struct ScarceValues(BTreeMap<(usize, String), HeldValues>);

impl ScarceValueRow {
    fn id_in<'a>(&self, action: &'a AwsAction) -> Option<&'a str> {
        action.parameters.iter().find(|it| self.ids.contains(&it.path.join("."))).map(|it| it.value.as_str())
    }
}

/// The rows whose values a call takes or frees, each with its position.
fn rows_of(action: &AwsAction) -> impl Iterator<Item = (usize, &'static ScarceValueRow)> {
    let rows = tables().scarce.iter().enumerate();
    rows.filter(|(_, row)| row.head.is_about(action) || row.freed_by.iter().any(|call| action.is(call)))
}

impl ScarceValues {
    /// What the call's object holds now, and what it is to hold.
    fn change(&self, position: usize, row: &ScarceValueRow, action: &AwsAction) -> (HeldValues, HeldValues) {
        let old = row.id_in(action).and_then(|id| self.0.get(&(position, id.to_owned()))).cloned().unwrap_or_default();
        let within = match &row.within {
            Some(member) => action.get(member).map_or(old.within.clone(), str::to_owned),
            None => action.place.region.clone(),
        };
        let values = action.values(&row.value).filter(|_| row.head.is_about(action)).map(str::to_lowercase).collect();
        (old, HeldValues { within, values, taken_by: None })
    }

    /// Takes in a write that has succeeded with this reply.
    pub(super) fn learn(&mut self, action: &AwsAction, reply: &[u8], caller: Option<&str>) {
        for (position, row) in rows_of(action) {
            let (_, new) = self.change(position, row, action);
            let made = || {
                parameters::of_document(reply)
                    .into_iter()
                    .find(|it| row.ids.first().is_some_and(|id| it.member() == id))
            };
            if let Some(id) = row.id_in(action).map(str::to_owned).or_else(|| made().map(|it| it.value)) {
                self.0.insert((position, id), HeldValues { taken_by: caller.map(str::to_owned), ..new });
            }
        }
    }

    pub(super) fn assess(&self, action: &AwsAction, caller: Option<&ApplyOperation>, assessment: &mut Assessment) {
        for (position, row) in rows_of(action) {
            let (old, new) = self.change(position, row, action);
            for value in
                old.values.iter().chain(&new.values).filter(|it| old.values.contains(it) != new.values.contains(it))
            {
                assessment.footprint.add(
                    &("scarce", position, &new.within, value),
                    AccessMode::Write,
                    AccessReason::Rule,
                );
            }
            for ((_, id), other) in
                self.0.iter().filter(|((own, _), other)| *own == position && other.within == new.within)
            {
                let Some(value) = new.values.iter().find(|it| other.values.contains(it) && !old.values.contains(it))
                else {
                    continue;
                };
                let mut resources = caller.iter().flat_map(|caller| &caller.outline.resources);
                let earlier = resources.find(|it| it.before["id"] == **id).map(|it| &it.address);
                let cause = format!("{} has {value} at that moment", other.taken_by.as_ref().or(earlier).unwrap_or(id));
                assessment.objections.push(Objection::Refusal(row.head.refusal(
                    &row.error,
                    action,
                    &[("name", value)],
                    &cause,
                )));
            }
        }
    }
}
