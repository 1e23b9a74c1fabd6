//! A resource's hold on a real object. `object` works these out, and a rendered chart lists its own.

use std::collections::BTreeSet;

use applyrace_model::ObjectId;

/// What one side of a change stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ResourceIdentity {
    /// These objects. There are none if that side is absent, if the resource lives only in the state, or if its
    /// name will be generated, and so be nobody else's. A Helm release itself comes last, after its chart's objects.
    Known(Vec<Claim>),
    /// The name is known only after the apply.
    UnknownName,
    /// The table has no row for the resource's type.
    UnknownType,
}

/// A resource's hold on a real object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Claim {
    /// The object.
    pub object: ObjectId,
    /// How much of the object the resource holds.
    pub extent: Extent,
    /// The field manager, if the resource writes by server-side apply.
    pub manager: Option<String>,
    /// What the resource's create does if the object is there already.
    pub on_existing: OnExisting,
    /// Whether the object's name comes from a sensitive value, and must not be shown.
    pub sensitive: bool,
}

/// How much of an object a resource holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Extent {
    /// The resource creates and deletes the object.
    Whole,
    /// The resource applies these fields to an object that something else made.
    Fields(BTreeSet<Field>),
    /// The resource applies fields, and they or its field manager are known only after the apply.
    UnknownFields,
}

/// One entry of a map or a keyed list.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Field {
    /// Such as `data` or `metadata.labels`.
    pub section: &'static str,
    /// Such as `mapRoles`. It may come from a sensitive value.
    pub key: String,
}

/// What a create does to an object that is there already.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnExisting {
    /// The create reports an error.
    Fails,
    /// The create writes over the object, and reports success.
    Overwrites,
}
