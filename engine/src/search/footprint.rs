//! What a step touches, which decides whether its order against another step can matter.

use std::hash::Hash;

use super::digest;

/// How a step touches a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum AccessMode {
    /// Conflicts with any change.
    Read,
    /// Changes one part, as a write to a member does to a list. Two of these commute.
    Part,
    /// Conflicts with every other access.
    Write,
}

impl AccessMode {
    pub(crate) fn conflicts_with(self, other: Self) -> bool {
        self != other || self == Self::Write
    }
}

/// Why a step touches something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AccessReason {
    /// The object that the request names.
    Object,
    /// A set of objects that is listed.
    List,
    /// What the object lies in.
    Container,
    /// What defines the object's kind.
    Definition,
    /// What a scenario's rule reads.
    Rule,
    /// What decides whether the caller has the right.
    Authorization,
    /// What admission consults.
    Admission,
    /// What lets this one caller in.
    Identity,
    /// What lets many callers in.
    IdentityMap,
    /// What owns or uses the object.
    Owner,
    /// The status that a controller gives an object some time after it is written.
    Readiness,
    /// What has to be running for the request to be served.
    Backend,
    /// The usage of a quota.
    Quota,
    /// A scarce value, such as an address or a port.
    Allocation,
    /// What an invariant or a `when` reads.
    Condition,
    /// Something that serves, and passes from one object to another.
    Handover,
    /// A token that the server has cached.
    TokenCache,
    /// A slot under a limit on parallelism.
    Slot,
    /// What an injected fault can reach.
    Fault,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct KeyAccess {
    /// A digest. A collision adds a conflict, which costs trials and loses none.
    pub(crate) key: u64,
    pub(crate) mode: AccessMode,
    pub(crate) reason: AccessReason,
}

/// Sorted by key.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Footprint(Vec<KeyAccess>);

impl Footprint {
    /// The start of one of an actor's operations, under a parallelism limit.
    pub fn of_start(actor: &str) -> Self {
        Self(vec![KeyAccess { key: digest(&("slots", actor)), mode: AccessMode::Write, reason: AccessReason::Slot }])
    }

    /// Adds one access to a key.
    pub fn add(&mut self, key: &impl Hash, mode: AccessMode, reason: AccessReason) {
        self.insert(KeyAccess { key: digest(key), mode, reason });
    }

    /// Adds all of `other`, for one reason.
    pub fn include(&mut self, other: &Self, reason: AccessReason) {
        for access in &other.0 {
            self.insert(KeyAccess { reason, ..*access });
        }
    }

    /// Adds all of `other`, with its own reasons.
    pub fn merge(&mut self, other: &Self) {
        for access in &other.0 {
            self.insert(*access);
        }
    }

    fn insert(&mut self, access: KeyAccess) {
        if let Err(position) = self.0.binary_search(&access) {
            self.0.insert(position, access);
        }
    }

    pub(crate) fn accesses(&self) -> &[KeyAccess] {
        &self.0
    }

    /// Each pair of accesses that conflict: this footprint's, then the other's.
    pub(crate) fn conflicts<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (KeyAccess, KeyAccess)> + 'a {
        self.0.iter().flat_map(move |&ours| {
            let from = other.0.partition_point(|theirs| theirs.key < ours.key);
            (other.0[from..].iter())
                .take_while(move |theirs| theirs.key == ours.key)
                .filter(move |theirs| ours.mode.conflicts_with(theirs.mode))
                .map(move |&theirs| (ours, theirs))
        })
    }

    /// Whether the order of the two steps can matter.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        self.conflicts(other).next().is_some()
    }

    /// Whether they conflict over an object or what it lies in, and not just over a pool, a list or a condition.
    pub fn shares_an_object(&self, other: &Self) -> bool {
        let is_object = |access: KeyAccess| {
            matches!(access.reason, AccessReason::Object | AccessReason::Container | AccessReason::Definition)
        };
        self.conflicts(other).any(|(ours, theirs)| is_object(ours) && is_object(theirs))
    }

    /// The footprint without the accesses that have this reason.
    pub fn without(mut self, reason: Option<AccessReason>) -> Self {
        self.0.retain(|access| Some(access.reason) != reason);
        self
    }
}
