//! A scenario's rules: refusals that depend on the state, given in a cloud's place.

use applyrace_model::{Code, ReasonKind, ScenarioPart};
use async_trait::async_trait;

use super::matcher::Matcher;
use super::{Decision, Filter, FilterContext};
use crate::condition::Condition;
use crate::error::Result;
use crate::gate::HeldCall;
use crate::history::{Halt, Phase};
use crate::search::{AccessReason, Decider, Footprint};

/// A filter that refuses some calls while a condition holds.
pub struct Rule {
    /// What the scenario calls it.
    pub name: String,
    /// The calls that it applies to.
    pub requests: Matcher,
    /// With none, it always refuses.
    pub when: Option<Condition>,
    /// The error that it gives.
    pub code: Code,
    /// The text of that error.
    pub message: String,
}

impl Rule {
    fn applies(&self, held: &HeldCall, phase: Phase) -> bool {
        phase.follows_scenario() && self.requests.matches(held)
    }
}

#[async_trait(?Send)]
impl Filter for Rule {
    async fn footprint(&self, held: &HeldCall, context: &mut FilterContext<'_, '_>) -> Result<Footprint> {
        let mut footprint = Footprint::default();
        if let Some(when) = &self.when
            && self.applies(held, context.phase)
        {
            footprint.include(when.reads(), AccessReason::Rule);
        }
        Ok(footprint)
    }

    async fn decide(
        &mut self,
        held: &mut HeldCall,
        context: &mut FilterContext<'_, '_>,
        _: &mut Decider<'_>,
    ) -> Result<Decision, Halt> {
        if !self.applies(held, context.phase) {
            return Ok(Decision::Pass);
        }
        context.used.insert(ScenarioPart::Rule(self.name.clone()));
        let refuses = match &self.when {
            Some(when) => when.holds(context.apis).await?,
            None => Ok(true),
        };
        match refuses {
            Ok(true) => Ok(Decision::Refuse { code: self.code, message: self.message.clone(), retry_after: None }),
            Ok(false) => Ok(Decision::Pass),
            Err(why) => {
                Err(Halt::Unjudged(ReasonKind::ScenarioFailed.because(format!("rule \"{}\": {why}", self.name))))
            }
        }
    }
}
