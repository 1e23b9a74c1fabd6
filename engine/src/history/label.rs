//! Which of a program's resources a request belongs to.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LabelAction {
    Destroy,
    /// `create`, `update` or `read`, in the program's own word.
    Other(String),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label {
    pub action: LabelAction,
    /// As the user wrote it.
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
