//! Errors, lost replies, outages and kills, which strike where the scheduler says.

use std::collections::HashSet;

use applyrace_model::{ScenarioPart, Time};
use applyrace_scenarios::format::{Code, Effect, Role};
use async_trait::async_trait;

use super::matcher::Matcher;
use super::{Decision, Filter, FilterContext};
use crate::api::Credential;
use crate::error::Result;
use crate::gate::HeldCall;
use crate::gate::inbox::Admission;
use crate::history::{Halt, Phase};
use crate::search::{ChoiceKind, Decider, Footprint, Mode, Reason};
use crate::strategy::ResolvedStrategy;

const NO_CONNECTION: Decision = Decision::Refuse { code: Code::Network, message: String::new(), retry_after: None };

struct Fault {
    name: String,
    requests: Matcher,
    effect: Effect,
}

impl Fault {
    fn may_strike(&self, held: &HeldCall, phase: Phase) -> bool {
        phase == Phase::Race
            && self.requests.matches(held)
            && (held.requester.role == Role::Actor || self.requests.names_an_actor())
    }
}

pub(crate) struct Faults {
    faults: Vec<Fault>,
    budget: u32,
    struck: u32,
    down_until: Time,
    /// Each actor's name, with the apply in which it was killed.
    killed: HashSet<(String, u32)>,
}

impl Faults {
    pub(crate) fn new(strategy: &ResolvedStrategy) -> Self {
        let faults = strategy.spec.faults.iter().flat_map(|(name, fault)| {
            let requests = || Matcher::new(&fault.requests, strategy);
            fault.effects().map(move |effect| Fault { name: name.clone(), requests: requests(), effect })
        });
        let budget = strategy.spec.fault_budget.unwrap_or(1);
        Self { faults: faults.collect(), budget, struck: 0, down_until: Time::ZERO, killed: HashSet::new() }
    }
}

/// Of a call that `effects` may strike. Whether one does is decided only on release.
pub(crate) fn footprint(actor: &str, effects: &[Effect]) -> Footprint {
    let write_if = |is_write| if is_write { Mode::Write } else { Mode::Read };
    let mut footprint = Footprint::default();
    footprint.add(&("alive", actor), write_if(effects.contains(&Effect::Kill)), Reason::Fault);
    footprint.add(
        &"reachable",
        write_if(effects.iter().any(|effect| matches!(effect, Effect::Outage(_)))),
        Reason::Fault,
    );
    footprint
}

#[async_trait(?Send)]
impl Filter for Faults {
    async fn footprint(&self, held: &HeldCall, context: &mut FilterContext<'_, '_>) -> Result<Footprint> {
        let faults = self.faults.iter().filter(|fault| fault.may_strike(held, context.phase));
        Ok(footprint(&held.name.actor, &faults.map(|fault| fault.effect).collect::<Vec<_>>()))
    }

    async fn decide(
        &mut self,
        held: &mut HeldCall,
        context: &mut FilterContext<'_, '_>,
        decider: &mut Decider<'_>,
    ) -> Result<Decision, Halt> {
        let apply = (held.name.actor.clone(), held.requester.apply);
        if self.killed.contains(&apply) {
            return Ok(Decision::Kill);
        }
        if context.phase == Phase::Race && context.now < self.down_until && held.requester.role == Role::Actor {
            return Ok(NO_CONNECTION);
        }
        for Fault { name, effect, .. } in self.faults.iter().filter(|fault| fault.may_strike(held, context.phase)) {
            context.used.insert(ScenarioPart::Fault(name.clone()));
            if self.struck == self.budget
                || !decider.flag(format!("\"{name}\" strikes {}", held.name), ChoiceKind::Fault)?
            {
                continue;
            }
            self.struck += 1;
            return Ok(match *effect {
                Effect::Reply(code, retry_after) => Decision::Refuse { code, message: name.clone(), retry_after },
                Effect::LoseReply => Decision::LoseReply,
                Effect::Outage(span) => {
                    self.down_until = context.now + decider.duration(name, span)?;
                    NO_CONNECTION
                }
                Effect::Kill => {
                    self.killed.insert(apply);
                    Decision::Kill
                }
            });
        }
        Ok(Decision::Pass)
    }

    async fn identify(
        &self,
        _: &Credential,
        context: &mut FilterContext<'_, '_>,
    ) -> Result<(Option<Admission>, Footprint)> {
        let is_down = context.phase == Phase::Race && context.now < self.down_until;
        Ok((is_down.then_some(Admission::Unreachable), footprint("", &[])))
    }

    fn reset(&mut self) {
        (self.struck, self.down_until, self.killed) = Default::default();
    }
}
