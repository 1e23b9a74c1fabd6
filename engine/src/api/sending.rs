//! What the sender of a request tells the gate about it.

use applyrace_model::ObjectId;

use super::{Credential, Reply};
use crate::history::Label;
use crate::search::Footprint;

/// What a sender makes of the status of what it reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StatusUse {
    /// The sender may do anything with the status.
    #[default]
    Observed,
    /// The sender reads what it has written until that is ready.
    Awaited,
    /// The sender never looks at the status.
    Ignored,
}

/// All that the gate knows of a request, besides the request itself.
#[derive(Clone, Debug)]
pub struct Sending {
    /// Who sends it.
    pub credential: Credential,
    /// Whether it repeats a read, to see whether anything has changed.
    pub is_poll: bool,
    /// For a program that has slept and now repeats a read: the positions of its last round of reads.
    pub repeats: Vec<usize>,
    /// For a program: the resources that most likely sent it.
    pub labels: Vec<Label>,
    /// For a poll that no real controller would satisfy either: the reply that ends the wait once nothing else is left
    /// to happen. The object is the one whose deletion it waits for, if that is why.
    pub final_reply: Option<(Reply, Option<ObjectId>)>,
    /// What the sender does with the status in the answer.
    pub status: StatusUse,
    /// For a read that is repeated until a write has taken effect: the position of that write. The read goes after the
    /// awaitable steps that the write set off, as an earlier read would only be made again.
    pub awaits: Option<usize>,
    /// What the answer is used for, where the request does not say.
    pub also_reads: Footprint,
}

impl Sending {
    /// A request of which nothing is known but its sender.
    pub fn new(credential: Credential) -> Self {
        Self {
            credential,
            is_poll: false,
            repeats: Vec::new(),
            labels: Vec::new(),
            final_reply: None,
            status: StatusUse::Observed,
            awaits: None,
            also_reads: Footprint::default(),
        }
    }
}
