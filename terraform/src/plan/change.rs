//! What the plan does to one resource instance.

use serde_json::Value;

use super::document::{ModeJson, ResourceChangeJson, StoredValues};
use super::{Chart, Fidelity, ReleaseCharts, address};
use crate::input::Problem;

/// One managed resource instance in a plan.
#[derive(Clone, Debug)]
pub struct Change {
    /// The instance's address, with its module path and instance keys.
    pub address: String,
    /// The resource's type, such as `kubernetes_config_map_v1`.
    pub resource_type: String,
    /// What the apply does to the resource.
    pub action: Action,
    /// The resource's attributes before the apply, or null if it does not exist yet.
    pub before: Value,
    /// The resource's attributes after the apply, less the unknown ones, or null if it is destroyed.
    pub after: Value,
    /// Shaped like `after`, with `true` where a value is known only after the apply.
    pub after_unknown: Value,
    /// Shaped like `before`, with `true` where a value must not be shown.
    pub before_sensitive: Value,
    /// Shaped like `after`, with `true` where a value must not be shown.
    pub after_sensitive: Value,
    /// The paths of the attributes that force its replacement, each a list of names and indexes.
    pub replace_paths: Vec<Value>,
    /// Why the resource is replaced, where no attribute is the cause.
    pub(crate) replace_reason: Option<ReplaceReason>,
    /// Where a `moved` block takes it from.
    pub previous_address: Option<String>,
    /// Whether an `import` block brings it in.
    pub importing: bool,
    /// The key of an object that an earlier `create_before_destroy` left behind at this address.
    pub deposed: Option<String>,
    /// The provider's source address, which does not tell aliases apart.
    pub provider: String,
    /// The charts of a Helm release, once they have been looked for.
    pub(crate) charts: Option<Box<ReleaseCharts>>,
}

/// What is done to a resource instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Nothing, though it may be moved or imported.
    NoOp,
    /// The resource is created.
    Create,
    /// The resource is updated in place.
    Update,
    /// The resource is destroyed.
    Delete,
    /// The resource is replaced.
    DeleteThenCreate,
    /// The resource is replaced under `create_before_destroy`.
    CreateThenDelete,
    /// The resource leaves the state, and the real object stays.
    Forget,
    /// The resource is replaced, and the old object stays.
    ForgetAndCreate,
}

/// A cause of a replacement other than a changed attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ReplaceReason {
    /// The resource's last create failed part of the way.
    Tainted,
    /// Something in the resource's `replace_triggered_by` changes.
    Triggered,
}

/// One end of a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// Before the apply.
    Before,
    /// After the apply.
    After,
}

impl Action {
    /// Whether an object is destroyed.
    pub fn destroys(self) -> bool {
        matches!(self, Self::Delete | Self::DeleteThenCreate | Self::CreateThenDelete)
    }

    /// Whether an object is created.
    pub fn creates(self) -> bool {
        matches!(self, Self::Create | Self::DeleteThenCreate | Self::CreateThenDelete | Self::ForgetAndCreate)
    }

    /// Whether an object is created or updated.
    pub fn writes(self) -> bool {
        self.creates() || self == Self::Update
    }

    /// Whether the address is in the state afterwards.
    pub fn survives(self) -> bool {
        !matches!(self, Self::Delete | Self::Forget)
    }
}

impl Change {
    pub(super) fn new(entry: ResourceChangeJson) -> Result<Self, Problem> {
        let change = entry.change;
        let action = match change.actions.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["no-op"] => Action::NoOp,
            ["read"] if entry.mode == ModeJson::Data => Action::NoOp,
            ["create"] => Action::Create,
            ["update"] => Action::Update,
            ["delete"] => Action::Delete,
            ["delete", "create"] => Action::DeleteThenCreate,
            ["create", "delete"] => Action::CreateThenDelete,
            ["forget"] => Action::Forget,
            ["create", "forget"] | ["forget", "create"] => Action::ForgetAndCreate,
            _ => return Err(Problem::UnknownAction(entry.address)),
        };
        Ok(Self {
            address: entry.address,
            resource_type: entry.r#type,
            action,
            before: change.before,
            after: change.after,
            after_unknown: change.after_unknown,
            before_sensitive: change.before_sensitive,
            after_sensitive: change.after_sensitive,
            replace_paths: change.replace_paths,
            replace_reason: match entry.action_reason.as_deref() {
                Some("replace_because_tainted") => Some(ReplaceReason::Tainted),
                Some("replace_by_triggers") => Some(ReplaceReason::Triggered),
                _ => None,
            },
            previous_address: entry.previous_address,
            importing: change.importing.is_some(),
            deposed: entry.deposed,
            provider: entry.provider_name,
            charts: None,
        })
    }

    pub(super) fn untargeted(stored: StoredValues) -> Self {
        Self {
            address: stored.address,
            resource_type: stored.r#type,
            action: Action::NoOp,
            before: stored.values.clone(),
            after: stored.values,
            after_unknown: Value::Null,
            before_sensitive: stored.sensitive_values.clone(),
            after_sensitive: stored.sensitive_values,
            replace_paths: Vec::new(),
            replace_reason: None,
            previous_address: None,
            importing: false,
            deposed: None,
            provider: stored.provider_name,
            charts: None,
        }
    }

    /// The address of the block that declares it: its own, with no instance keys.
    pub fn block(&self) -> String {
        address::block(&self.address)
    }

    /// Returns the resource's address before the change.
    pub fn earlier_address(&self) -> &str {
        self.previous_address.as_ref().unwrap_or(&self.address)
    }

    /// Whether the resource is created, updated or destroyed.
    pub fn is_an_operation(&self) -> bool {
        self.phases().next().is_some()
    }

    /// Whether the resource is destroyed and created again.
    pub fn is_replaced(&self) -> bool {
        self.action.destroys() && self.action.creates()
    }

    /// Returns the resource's attributes on one side.
    pub fn value(&self, side: Side) -> &Value {
        match side {
            Side::Before => &self.before,
            Side::After => &self.after,
        }
    }

    /// Returns the change's operations that reach the real object.
    pub fn phases(&self) -> impl Iterator<Item = GraphPhase> + use<> {
        let (destroy, apply) = (self.action.destroys(), self.action.writes());
        destroy.then_some(GraphPhase::Destroy).into_iter().chain(apply.then_some(GraphPhase::Apply))
    }

    pub(crate) fn chart(&self, side: Side) -> Option<&Chart> {
        let ReleaseCharts { before, after } = self.charts.as_deref()?;
        if side == Side::Before { before } else { after }.as_ref()?.as_deref().ok()
    }

    /// Returns a release's chart on one side, if its objects can be relied on.
    pub(crate) fn trusted_chart(&self, side: Side) -> Option<&Chart> {
        self.chart(side).filter(|chart| matches!(chart.fidelity, Fidelity::Exact | Fidelity::MadeUpValues))
    }

    /// Whether it is a release whose objects are known on each side that it has.
    pub(crate) fn has_known_contents(&self) -> bool {
        self.charts.is_some() && sides(self).all(|side| self.trusted_chart(side).is_some())
    }

    /// For a release whose chart was looked for in vain: why, and the way out.
    pub(crate) fn missing_chart(&self) -> Option<&str> {
        let ReleaseCharts { before, after } = self.charts.as_deref()?;
        [after, before].into_iter().flatten().find_map(|chart| chart.as_ref().err().map(String::as_str))
    }
}

/// One of the two operations that a change can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GraphPhase {
    /// The create or the update of a resource.
    Apply,
    /// The destroy of a resource.
    Destroy,
}

pub(crate) fn sides(change: &Change) -> impl Iterator<Item = Side> + use<> {
    let before = (change.action != Action::Create).then_some(Side::Before);
    before.into_iter().chain(change.action.survives().then_some(Side::After))
}
