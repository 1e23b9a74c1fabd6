//! A scenario's rules: refusals that depend on the state, given in a cloud's place.

use applyrace_model::ScenarioPart;
use applyrace_scenarios::format::{self, Code};
use async_trait::async_trait;

use super::matcher::Matcher;
use super::{Decision, Filter, FilterContext};
use crate::api::Apis;
use crate::conditions::Condition;
use crate::error::Result;
use crate::gate::HeldCall;
use crate::history::{Halt, Phase};
use crate::search::{Decider, Footprint, Reason};
use crate::strategy::ResolvedStrategy;

pub(crate) struct Rule {
    name: String,
    requests: Matcher,
    when: Option<Condition>,
    code: Code,
    message: String,
}

impl Rule {
    pub(crate) fn new(name: &str, rule: &format::Rule, strategy: &ResolvedStrategy, apis: &Apis<'_>) -> Self {
        Self {
            name: name.to_owned(),
            requests: Matcher::new(&rule.requests, strategy),
            when: rule.when.as_ref().map(|when| Condition::new(when, strategy, apis)),
            code: rule.refuse,
            message: rule.message.as_deref().unwrap_or(name).to_owned(),
        }
    }

    fn applies(&self, held: &HeldCall, phase: Phase) -> bool {
        phase.follows_scenario() && self.requests.matches(held)
    }
}

#[async_trait(?Send)]
impl Filter for Rule {
    async fn footprint(&self, held: &HeldCall, context: &mut FilterContext<'_, '_>) -> Result<Footprint> {
        let mut footprint = Footprint::default();
        if let Some(when) = self.when.as_ref().filter(|_| self.applies(held, context.phase)) {
            footprint.include(when.reads(), Reason::Rule);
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
            Err(why) => Err(Halt::Unjudged(format!("rule \"{}\": {why}", self.name))),
        }
    }
}
