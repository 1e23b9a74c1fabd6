//! One thing that a fix does, in terms of a plan's addresses.

use std::fmt;

use super::depends_on::DependsOn;
use crate::plan::address;

const MAX_NAMED: usize = 3;

/// A candidate fix is one or more of these.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// A `moved` block.
    Move {
        /// The instance that would be destroyed.
        from: String,
        /// The one that would be created.
        to: String,
    },
    /// Another name for a resource block, and for every reference to it.
    Relabel {
        /// The block's address.
        block: String,
        /// Its new name.
        label: String,
    },
    /// A `removed` block that destroys nothing.
    Forget(String),
    /// An `import` block.
    Import(String),
    /// A `field_manager` that no other resource has.
    OwnManager(String),
    /// An entry in `depends_on`.
    Depend {
        /// The instance that is to wait.
        dependent: String,
        /// What it is to wait for.
        needed: String,
    },
    /// `create_before_destroy = true`.
    CreateFirst(String),
    /// The same, with `name_prefix` in the place of `name`, so that the two objects can be there at once.
    CreateFirstUnderAnotherName(String),
    /// `create_before_destroy = false`, where it is true.
    DestroyFirst(String),
    /// An argument set to true.
    Enable(String, &'static str),
    /// An apply with `-target`, and then one of everything.
    ApplyFirst(String),
}

impl Remedy {
    /// Returns the instances that the remedy is about.
    pub fn addresses(&self) -> Vec<&String> {
        match self {
            Self::Move { from: one, to: other } | Self::Depend { dependent: one, needed: other } => vec![one, other],
            Self::Forget(one)
            | Self::Import(one)
            | Self::OwnManager(one)
            | Self::Relabel { block: one, .. }
            | Self::CreateFirstUnderAnotherName(one)
            | Self::CreateFirst(one)
            | Self::DestroyFirst(one)
            | Self::Enable(one, _)
            | Self::ApplyFirst(one) => vec![one],
        }
    }

    /// Returns the same remedy for a plan that has other addresses.
    pub fn renamed(&self, name: impl Fn(&str) -> String) -> Self {
        match self {
            Self::Move { from, to } => Self::Move { from: name(from), to: name(to) },
            Self::Depend { dependent, needed } => Self::Depend { dependent: name(dependent), needed: name(needed) },
            Self::Relabel { .. } => self.clone(),
            Self::CreateFirstUnderAnotherName(one) => Self::CreateFirstUnderAnotherName(name(one)),
            Self::Forget(one) => Self::Forget(name(one)),
            Self::Import(one) => Self::Import(name(one)),
            Self::OwnManager(one) => Self::OwnManager(name(one)),
            Self::CreateFirst(one) => Self::CreateFirst(name(one)),
            Self::DestroyFirst(one) => Self::DestroyFirst(name(one)),
            Self::Enable(one, argument) => Self::Enable(name(one), argument),
            Self::ApplyFirst(one) => Self::ApplyFirst(name(one)),
        }
    }
}

impl fmt::Display for Remedy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let block = address::block;
        match self {
            Self::Move { from, to } => write!(f, "`moved` from {from} to {to}"),
            Self::Relabel { block, label } => write!(f, "the name {label} for {block}"),
            Self::CreateFirstUnderAnotherName(one) => {
                write!(f, "a name prefix and `create_before_destroy` in {}", block(one))
            }
            Self::Forget(one) => write!(f, "`removed` for {one}"),
            Self::Import(one) => write!(f, "`import` to {one}"),
            Self::OwnManager(one) => write!(f, "a field manager of its own for {}", block(one)),
            Self::Depend { dependent, needed } => {
                let depends_on = DependsOn::between(dependent, needed).unwrap_or_default();
                write!(f, "{} in {}", depends_on.quoted(), depends_on.block)
            }
            Self::CreateFirst(one) => write!(f, "`create_before_destroy` in {}", block(one)),
            Self::DestroyFirst(one) => write!(f, "no `create_before_destroy` in {}", block(one)),
            Self::Enable(one, argument) => write!(f, "`{argument} = true` in {}", block(one)),
            Self::ApplyFirst(one) => write!(f, "an apply of {one} first"),
        }
    }
}

/// What a candidate does, in one line.
pub fn summary(remedies: &[Remedy]) -> String {
    let mut parts: Vec<String> = remedies.iter().map(Remedy::to_string).collect();
    parts.dedup();
    let more = parts.len().saturating_sub(MAX_NAMED);
    parts.truncate(MAX_NAMED);
    if more > 0 {
        parts.push(format!("{more} more"));
    }
    parts.join(", and ")
}
