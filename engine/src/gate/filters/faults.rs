//! Errors, lost replies, outages, kills and expired tokens, which strike where the scheduler says.

use std::collections::HashSet;

use applyrace_model::{Code, FaultEffect, Role, ScenarioPart, Time};
use async_trait::async_trait;

use super::matcher::Matcher;
use super::{Decision, Filter, FilterContext};
use crate::api::Credential;
use crate::error::Result;
use crate::gate::HeldCall;
use crate::gate::inbox::{Admission, Requester};
use crate::history::{Halt, Phase, World};
use crate::search::{AccessMode, AccessReason, ChoiceKind, Decider, Footprint};

const NO_CONNECTION: Decision = Decision::Refuse { code: Code::Network, message: String::new(), retry_after: None };

/// Something that may happen to some calls. The scheduler decides whether it does.
pub struct Fault {
    /// What the scenario calls it. The names of its choices hold this.
    pub name: String,
    /// The calls that it may strike. A stand-in's are struck only if this names the stand-in.
    pub requests: Matcher,
    /// What it does.
    pub effect: FaultEffect,
    /// Whether an apply that it strikes is run again if that fails.
    pub calls_for_rerun: bool,
}

/// An actor's name, with the number of one of its applies.
type Apply = (String, u32);

fn apply_of(requester: &Requester) -> Apply {
    (requester.actor.clone(), requester.apply)
}

fn can_expire(credential: &Credential) -> bool {
    matches!(credential, Credential::Token(token) if !token.is_renewed)
}

fn has_expirable_token(held: &HeldCall) -> bool {
    can_expire(&held.sending.credential)
}

impl Fault {
    fn may_strike(&self, held: &HeldCall, phase: Phase) -> bool {
        phase == Phase::Race
            && self.requests.matches(held)
            && (self.effect != FaultEffect::ExpireToken || has_expirable_token(held))
            && (held.requester.role == Role::Actor || self.requests.actor.is_some())
    }
}

/// The filter that injects a scenario's faults.
pub struct Faults {
    faults: Vec<Fault>,
    budget: u32,
    struck: u32,
    down_until: Time,
    killed: HashSet<Apply>,
    expired: HashSet<Apply>,
    to_rerun: HashSet<Apply>,
    world: World,
}

impl Faults {
    /// At most `budget` of the faults strike in one trial.
    pub fn new(faults: Vec<Fault>, budget: u32, world: World) -> Self {
        let (struck, down_until, killed, expired, to_rerun) = Default::default();
        Self { faults, budget, struck, down_until, killed, expired, to_rerun, world }
    }
}

/// The footprint of a call that `effects` may strike. Whether one does is decided only when the call is released.
pub fn footprint(actor: &str, effects: &[FaultEffect]) -> Footprint {
    let write_if = |is_write| if is_write { AccessMode::Write } else { AccessMode::Read };
    let mut footprint = Footprint::default();
    let stops_actor =
        |effect: &FaultEffect| matches!(effect, FaultEffect::Kill | FaultEffect::KillAfter | FaultEffect::ExpireToken);
    footprint.add(&("alive", actor), write_if(effects.iter().any(stops_actor)), AccessReason::Fault);
    footprint.add(
        &"reachable",
        write_if(effects.iter().any(|effect| matches!(effect, FaultEffect::Outage(_)))),
        AccessReason::Fault,
    );
    footprint
}

#[async_trait(?Send)]
impl Filter for Faults {
    async fn footprint(&self, held: &HeldCall, context: &mut FilterContext<'_, '_>) -> Result<Footprint> {
        // The rerun of a change would otherwise be tried in every order of its writes.
        let is_spent = self.world == World::Open
            && self.struck == self.budget
            && self
                .to_rerun
                .iter()
                .any(|(actor, apply)| *actor == held.requester.actor && *apply < held.requester.apply);
        let faults = self.faults.iter().filter(|fault| !is_spent && fault.may_strike(held, context.phase));
        Ok(footprint(&held.name.actor, &faults.map(|fault| fault.effect).collect::<Vec<_>>()))
    }

    async fn decide(
        &mut self,
        held: &mut HeldCall,
        context: &mut FilterContext<'_, '_>,
        decider: &mut Decider<'_>,
    ) -> Result<Decision, Halt> {
        let apply = apply_of(&held.requester);
        if self.killed.contains(&apply) {
            return Ok(Decision::Kill);
        }
        if context.phase == Phase::Race && context.now < self.down_until && held.requester.role == Role::Actor {
            return Ok(NO_CONNECTION);
        }
        let unauthorized = || Decision::refuse(401, "Unauthorized".to_owned());
        if self.expired.contains(&apply) && has_expirable_token(held) {
            return Ok(unauthorized());
        }
        for Fault { name, effect, calls_for_rerun, .. } in
            self.faults.iter().filter(|fault| fault.may_strike(held, context.phase))
        {
            context.used.insert(ScenarioPart::Fault(name.clone()));
            if self.struck == self.budget
                || !decider.flag(format!("\"{name}\" strikes {}", held.name), ChoiceKind::Fault)?
            {
                continue;
            }
            self.struck += 1;
            self.to_rerun.extend(calls_for_rerun.then(|| apply.clone()));
            return Ok(match *effect {
                FaultEffect::Reply(code, retry_after) => Decision::Refuse { code, message: name.clone(), retry_after },
                FaultEffect::LoseReply => Decision::LoseReply,
                FaultEffect::Outage(span) => {
                    self.down_until = context.now + decider.duration(name, span)?;
                    NO_CONNECTION
                }
                FaultEffect::Kill => {
                    self.killed.insert(apply);
                    Decision::Kill
                }
                FaultEffect::KillAfter => {
                    self.killed.insert(apply);
                    Decision::KillAfter
                }
                FaultEffect::ExpireToken => {
                    self.expired.insert(apply);
                    unauthorized()
                }
            });
        }
        Ok(Decision::Pass)
    }

    async fn identify(
        &self,
        requester: &Requester,
        credential: &Credential,
        context: &mut FilterContext<'_, '_>,
    ) -> Result<(Option<Admission>, Footprint)> {
        let is_down = context.phase == Phase::Race && context.now < self.down_until;
        let has_expired = self.expired.contains(&apply_of(requester)) && can_expire(credential);
        let refusal = is_down.then_some(Admission::Unreachable).or(has_expired.then_some(Admission::Unauthorized));
        Ok((refusal, footprint(&requester.actor, &[])))
    }

    fn calls_for_rerun(&self, requester: &Requester) -> bool {
        self.to_rerun.contains(&apply_of(requester))
    }

    fn reset(&mut self) {
        (self.struck, self.down_until, self.killed, self.expired, self.to_rerun) = Default::default();
    }
}
