//! What may stop a call before it reaches its API. Filters are asked in turn, until one refuses.

pub mod faults;
mod matcher;
pub mod rules;

use std::collections::{BTreeSet, HashSet};

use applyrace_model::{Code, ScenarioPart, System, Time};
use async_trait::async_trait;

pub use self::matcher::Matcher;
use super::HeldCall;
use super::inbox::{Admission, Requester};
use crate::api::{Apis, Credential};
use crate::error::Result;
use crate::history::{Halt, Note, Phase};
use crate::search::{Decider, Footprint};

/// What a filter does with a call.
pub enum Decision {
    /// The call goes on to the next filter, or to its API.
    Pass,
    /// The call goes on, and its sender hears nothing.
    LoseReply,
    /// The call gets an error, and never reaches its API.
    Refuse {
        /// The status, or the failure of the connection.
        code: Code,
        /// The text of the error.
        message: String,
        /// The value of the `Retry-After` header.
        retry_after: Option<Time>,
    },
    /// Its sender dies before it is sent.
    Kill,
    /// The call goes on, and its sender dies before the reply.
    KillAfter,
}

impl Decision {
    /// Refuses with an HTTP status, and names no time for a retry.
    pub fn refuse(status: u16, message: String) -> Self {
        Self::Refuse { code: Code::Status(status), message, retry_after: None }
    }
}

/// What a filter may read and record.
pub struct FilterContext<'c, 'a> {
    /// The APIs, for reading objects.
    pub apis: &'c mut Apis<'a>,
    /// The phase of the trial.
    pub phase: Phase,
    /// The virtual time.
    pub now: Time,
    /// The parts of the scenario that have come into play.
    pub(crate) used: &'c mut HashSet<ScenarioPart>,
    /// Caveats and reasons for `inconclusive` that the filter has found.
    pub notes: &'c mut BTreeSet<Note>,
}

/// May refuse a call before it reaches its API.
#[async_trait(?Send)]
pub trait Filter {
    /// Whether it is asked about calls to this system at all.
    fn stands_before(&self, _system: System) -> bool {
        true
    }

    /// All that [`Self::decide`] would read, and whatever state of its own it may change. If anything is left out,
    /// the search prunes real bugs.
    async fn footprint(&self, held: &HeldCall, context: &mut FilterContext<'_, '_>) -> Result<Footprint>;

    /// Whatever is left to chance is asked of `decider`, so that it is searched and replayed.
    async fn decide(
        &mut self,
        held: &mut HeldCall,
        context: &mut FilterContext<'_, '_>,
        decider: &mut Decider<'_>,
    ) -> Result<Decision, Halt>;

    /// What it makes of a request that is no step, if anything, and what it reads for that. Its own state does not change.
    async fn identify(
        &self,
        _requester: &Requester,
        _credential: &Credential,
        _context: &mut FilterContext<'_, '_>,
    ) -> Result<(Option<Admission>, Footprint)> {
        Ok((None, Footprint::default()))
    }

    /// Whether it has done something to this apply for which a failed one is run again.
    fn calls_for_rerun(&self, _requester: &Requester) -> bool {
        false
    }

    /// Forgets the last trial.
    fn reset(&mut self) {}
}
