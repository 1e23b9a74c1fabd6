//! Which real object, and which of its fields, a resource is.

pub(crate) mod attributes;
pub(crate) mod body;
pub(crate) mod containers;
mod identify;
pub(crate) mod kinds;
pub(crate) mod needs;
pub(crate) mod reading;
pub(crate) mod scarce;
pub(crate) mod table;

use applyrace_model::{Kind, ObjectId, System};

use crate::plan::{Change, Claim, Identity, Side};

/// What the resource stands for on one side, or why that cannot be told.
pub fn identity(change: &Change, side: Side) -> Identity {
    identify::identify(change, side)
}

/// The claims of [`Self::identity`], and none where it is unknown.
pub fn claims(change: &Change, side: Side) -> Vec<Claim> {
    match identity(change, side) {
        Identity::Known(claims) => claims,
        Identity::UnknownName | Identity::UnknownType => Vec::new(),
    }
}

pub(crate) fn release_object(namespace: Option<&str>, name: &str) -> ObjectId {
    ObjectId::one(&Kind::named(System::Helm, "", "Helm release"), namespace, name)
}

fn aws_object(kind: &str, name: &str) -> ObjectId {
    ObjectId::one(&Kind::named(System::Aws, "", kind), None, name)
}
