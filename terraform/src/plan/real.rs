//! The plan that the user's own pipeline has made of a change. It has the real values of the variables and the data
//! sources, and the operations that a race must match.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use applyrace_model::RealLookUp;
use applyrace_model::json::{entries, items};
use serde_json::Value;

use super::{Action, Plan, address, saved};
use crate::input::{self, Error};

/// What each operation does, by its address. `None` is an action that this version does not know.
pub(crate) type PlannedActions = BTreeMap<String, Option<Action>>;

/// What applyrace takes from a real plan.
pub struct RealPlan {
    /// The values of the root's variables. Some may be secrets.
    pub(crate) variables: BTreeMap<String, Value>,
    /// Every string that the plan marks as sensitive. Our own plan lacks the marks of a stub.
    pub(crate) secrets: HashSet<String>,
    pub(crate) operations: PlannedActions,
    look_ups: Arc<[RealLookUp]>,
}

/// A value, with marks of its shape that are `true` where it is sensitive.
pub(crate) struct MarkedJson {
    pub(crate) value: Value,
    pub(crate) marks: Value,
}

/// A real plan as either of its two forms has it, secrets and all.
#[derive(Default)]
pub(super) struct PlanContents {
    pub(super) variables: BTreeMap<String, Value>,
    pub(super) operations: PlannedActions,
    /// The result of each data source, by its address.
    pub(super) look_ups: BTreeMap<String, MarkedJson>,
    /// Every string that is marked as sensitive.
    pub(super) secrets: HashSet<String>,
}

impl RealPlan {
    /// Reads a saved plan, or the output of `show -json`.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let (name, bytes) = input::read(path)?;
        let PlanContents { variables, operations, look_ups, secrets } = if input::is_a_saved_plan(&bytes) {
            saved::read(&bytes).map_err(|problem| problem.at(&name))?
        } else {
            PlanContents::of(&Plan::parse(&name, &bytes)?)
        };
        let look_up = |(address, MarkedJson { value, marks }): (String, MarkedJson)| {
            let type_name = address::resource_type(&address);
            RealLookUp::new(address, type_name, value, &marks, &secrets)
        };
        Ok(Self { look_ups: look_ups.into_iter().map(look_up).collect(), variables, operations, secrets })
    }

    /// What its data sources found, without the secrets.
    pub fn look_ups(&self) -> Arc<[RealLookUp]> {
        self.look_ups.clone()
    }

    /// Whether it updates this instance in place.
    pub fn updates(&self, address: &str) -> bool {
        self.operations.get(address) == Some(&Some(Action::Update))
    }
}

impl fmt::Debug for RealPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("RealPlan(..)")
    }
}

impl Plan {
    pub(crate) fn operations(&self) -> PlannedActions {
        let changes = self.changes().iter().filter(|change| change.action != Action::NoOp);
        changes.map(|change| (operation_name(&change.address, change.deposed.is_some()), Some(change.action))).collect()
    }
}

/// An object that an earlier apply left behind shares its address with the one that replaced it.
pub(super) fn operation_name(address: &str, is_deposed: bool) -> String {
    if is_deposed { format!("{address} (deposed)") } else { address.to_owned() }
}

impl PlanContents {
    fn of(plan: &Plan) -> Self {
        let variables = plan.configuration().variables().clone().into_iter().collect();
        let mut contents = Self { variables, operations: plan.operations(), ..Self::default() };
        for change in plan.changes() {
            contents.note_secrets(&change.before, &change.before_sensitive);
            contents.note_secrets(&change.after, &change.after_sensitive);
        }
        for output in plan.outputs().values() {
            contents.note_secrets(&output.after, &output.after_sensitive);
        }
        for resource in plan.prior_state().iter().filter(|resource| resource.is_data) {
            let (value, marks) = (resource.values.parse(), resource.sensitive_values.parse());
            contents.note_secrets(&value, &marks);
            contents.look_ups.insert(resource.address.clone(), MarkedJson { value, marks });
        }
        contents
    }

    pub(super) fn note_secrets(&mut self, value: &Value, marks: &Value) {
        // A shorter string, such as a user's name in a Secret, could be any word.
        const SHORTEST: usize = 8;
        if marks.is_null() || *marks == false {
            return;
        }
        if let Some(text) = value.as_str().filter(|text| *marks == true && text.len() >= SHORTEST) {
            self.secrets.insert(text.to_owned());
        }
        for (key, inner) in entries(value) {
            self.note_secrets(inner, if *marks == true { marks } else { &marks[key] });
        }
        for (index, inner) in items(value).iter().enumerate() {
            self.note_secrets(inner, if *marks == true { marks } else { &marks[index] });
        }
    }
}
