//! Which of a program's resources a request belongs to.

use std::fmt;

/// What an operation does to its resource.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LabelAction {
    /// The resource is destroyed.
    Destroy,
    /// `create`, `update` or `read`, in the program's own word.
    Other(String),
}

/// One operation of a program: an action and the address of a resource.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label {
    /// What is done to the resource.
    pub action: LabelAction,
    /// The resource's address, as the user wrote it.
    pub address: String,
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.action {
            LabelAction::Destroy => write!(f, "destroy {}", self.address),
            LabelAction::Other(action) => write!(f, "{action} {}", self.address),
        }
    }
}
