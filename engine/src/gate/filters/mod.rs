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

pub enum Decision {
    Pass,
    /// It goes on, and its sender hears nothing.
    LoseReply,
    Refuse {
        code: Code,
        message: String,
        retry_after: Option<Time>,
    },
    /// Its sender dies before it is sent.
    Kill,
    /// It goes on, and its sender dies before the reply.
    KillAfter,
}

impl Decision {
    pub fn refuse(status: u16, message: String) -> Self {
        Self::Refuse { code: Code::Status(status), message, retry_after: None }
    }
}

pub struct FilterContext<'c, 'a> {
    pub apis: &'c mut Apis<'a>,
    pub phase: Phase,
    pub now: Time,
    /// The parts of the scenario that have come into play.
    pub(crate) used: &'c mut HashSet<ScenarioPart>,
    pub notes: &'c mut BTreeSet<Note>,
}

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
