//! Works out what a parked request would touch, and when it is released, what becomes of it.

pub(crate) mod aws_auth;
pub(crate) mod conflicts;
pub(crate) mod door;
mod forward;
pub(crate) mod identity;
mod protobuf;
mod reply;
mod request;
#[cfg(test)]
mod tests;
mod tokens;
mod traffic;

use std::collections::HashSet;

use applyrace_scenarios::Time;
use applyrace_scenarios::format::{Effect, Fault, Match, Role};

use self::conflicts::Facts;
use self::forward::Forwarder;
pub(crate) use self::forward::Landed;
pub(crate) use self::identity::{ADMINS, Caller, Credential, Token};
pub(crate) use self::reply::Reply;
pub(crate) use self::request::Request;
use self::tokens::TokenCache;
use crate::check;
use crate::error::Result;
use crate::json::{entries, items, text};
use crate::lobby::{Sending, Visitor};
use crate::search::{ChoiceKind, Footprint, StepName};
use crate::server::{Server, Target, known};
use crate::stage::Stage;
use crate::trial::{Decider, Halt};

const SELF_LABELLING: [&str; 3] = ["namespaces", "jobs", "replicationcontrollers"];

/// A request at the gate.
pub(crate) struct Parked {
    pub(crate) visitor: Visitor,
    pub(crate) name: StepName,
    pub(crate) request: Request,
    pub(crate) sending: Sending,
}

/// A rule, a fault or a trigger, as a caveat names it.
pub(crate) fn part_name(kind: &str, name: &str) -> String {
    format!("the {kind} \"{name}\"")
}

/// The gate of one trial.
pub(crate) struct Gate<'a> {
    stage: &'a Stage,
    tokens: TokenCache,
    forwarder: Forwarder,
    faults_left: u32,
    down_until: Time,
    /// Each actor's name, with the apply in which it was killed.
    killed: HashSet<(String, u32)>,
    /// Outside a trial no rule or fault applies.
    pub(crate) is_open: bool,
    /// The rules and faults that a request has matched.
    pub(crate) matched: HashSet<String>,
}

impl<'a> Gate<'a> {
    pub(crate) fn new(stage: &'a Stage) -> Self {
        let plan = stage.plan();
        Self {
            stage,
            tokens: TokenCache::new(plan.auth_cache),
            forwarder: Forwarder::default(),
            faults_left: plan.fault_budget.unwrap_or(1),
            down_until: Time::ZERO,
            killed: HashSet::new(),
            is_open: false,
            matched: HashSet::new(),
        }
    }

    /// Ends all faults, present and future.
    pub(crate) fn heal(&mut self) {
        (self.faults_left, self.down_until) = (0, Time::ZERO);
    }

    fn matches(&self, requests: &Match, parked: &Parked) -> bool {
        !self.is_open
            && requests.actor.as_ref().is_none_or(|actor| *actor == parked.name.actor)
            && requests.verb.is_none_or(|verb| verb == parked.request.verb)
            && requests.object.as_ref().is_none_or(|object| self.stage.target(object).covers(&parked.request.target))
            && requests.occurrence.is_none_or(|occurrence| occurrence.get() == parked.name.occurrence)
    }

    fn faults(&self, parked: &Parked) -> Vec<(&'a String, Effect)> {
        let strikes = |fault: &Fault| {
            self.matches(&fault.requests, parked)
                && (parked.visitor.role == Role::Actor || fault.requests.actor.is_some())
        };
        let faults = self.stage.plan().faults.iter().filter(|(_, fault)| strikes(fault));
        faults.flat_map(|(name, fault)| fault.effects().map(move |effect| (name, effect))).collect()
    }

    /// It depends only on what it reads, so it holds until a step that conflicts with it is taken.
    pub(crate) async fn footprint(
        &self,
        server: &mut Server,
        parked: &Parked,
        owners: Vec<Target>,
        now: Time,
    ) -> Result<Footprint> {
        let request = &parked.request;
        let rules = self.stage.plan().rules.values().filter(|rule| self.matches(&rule.requests, parked));
        let mut facts = Facts {
            actor: &parked.name.actor,
            faults: self.faults(parked).into_iter().map(|(_, effect)| effect).collect(),
            is_write: request.is_write(),
            is_admitted: request.is_admitted(),
            rules: rules.flat_map(|rule| &rule.when).map(|when| check::reads(self.stage, when)).collect(),
            owners,
            selects: request.required_label(),
            watched: &self.stage.watched,
            ..Facts::default()
        };
        match &parked.sending.credential {
            Credential::Fixed(caller) => facts.consults_rbac = !caller.is_admin(),
            Credential::Token(token) => {
                let standing = self.tokens.standing(server, token, now).await?;
                facts.token = Some((token, standing.stale.is_some()));
                facts.has_access_entry = standing.has_access_entry;
                facts.consults_rbac = standing.fresh.iter().chain(&standing.stale).any(|caller| !caller.is_admin());
            }
        }
        facts.consults_rbac |= request.is_review();
        if facts.is_admitted {
            self.add_write_facts(server, request, &mut facts).await?;
        }
        Ok(conflicts::of_request(&request.target, &facts))
    }

    async fn add_write_facts(&self, server: &mut Server, request: &Request, facts: &mut Facts<'_>) -> Result<()> {
        let policies = server.get(&Target::all(&known::POLICY, None)).await?;
        let parameters = items(&policies)
            .iter()
            .filter_map(|policy| self.stage.kinds.of_manifest(&policy["spec"]["paramKind"]).ok());
        facts.parameter_kinds = parameters.cloned().collect();
        // The server gives some kinds labels of its own, and a JSON Patch can copy one from anywhere.
        if request.target.name.is_some()
            && !request.body.is_array()
            && !SELF_LABELLING.contains(&request.target.kind.plural.as_str())
        {
            let before = server.get(&request.target).await?;
            let labels =
                [&*before, &request.body].into_iter().flat_map(|object| entries(&object["metadata"]["labels"]));
            facts.labels = Some(labels.map(|(key, value)| (key.clone(), text(value).to_owned())).collect());
        }
        let spec = &request.body["spec"];
        if request.target.is(&known::ACCESS_ENTRY) {
            let before = server.get(&request.target).await?;
            let patched = items(&request.body)
                .iter()
                .flat_map(|operation| [&operation["value"], &operation["value"]["principalArn"]]);
            let named = [&before["spec"]["principalArn"], &spec["principalArn"]].into_iter().chain(patched);
            facts.principals_written = named.filter_map(|arn| arn.as_str()).map(str::to_owned).collect();
        }
        facts.claims_from_pool = request.body.is_array()
            || !matches!(text(&spec["clusterIP"]), "" | "None")
            || items(&spec["ports"]).iter().any(|port| port["nodePort"].as_u64().is_some_and(|number| number > 0));
        Ok(())
    }

    /// Who a watch is let in as. A watch is no step, so it leaves the token cache as it is.
    pub(crate) async fn peek(&self, server: &mut Server, credential: &Credential, now: Time) -> Result<Option<Caller>> {
        server.before_authorization().await?;
        Ok(match credential {
            Credential::Fixed(caller) => Some(caller.clone()),
            Credential::Token(token) => self.tokens.standing(server, token, now).await?.fresh,
        })
    }

    /// Lets a request go.
    pub(crate) async fn release(
        &mut self,
        server: &mut Server,
        parked: &Parked,
        decider: &mut Decider<'_>,
        now: Time,
    ) -> Result<Landed, Halt> {
        let apply = (parked.name.actor.clone(), parked.visitor.apply);
        if self.killed.contains(&apply) {
            return Ok(Reply::Killed.into());
        }
        if now < self.down_until && parked.visitor.role == Role::Actor {
            return Ok(Reply::Refused.into());
        }
        let fault = self.choose_fault(parked, decider)?;
        match fault {
            Some((name, Effect::Reply(code, pause))) => return Ok(Reply::error(code, name, pause).into()),
            Some((name, Effect::Outage(span))) => {
                self.down_until = now + decider.duration(name, span)?;
                return Ok(Reply::Refused.into());
            }
            Some((_, Effect::Kill)) => {
                self.killed.insert(apply);
                return Ok(Reply::Killed.into());
            }
            Some((_, Effect::LoseReply)) | None => {}
        }
        let mut landed = match self.refusal(server, parked).await? {
            Some(refusal) => refusal.into(),
            None => match self.authenticate(server, parked, decider, now).await? {
                Some(caller) => {
                    self.forwarder.forward(server, &parked.request, &caller, parked.sending.is_poll).await?
                }
                None => Reply::unauthorized().into(),
            },
        };
        if fault.is_some() {
            landed.reply = Reply::Lost;
        }
        Ok(landed)
    }

    fn choose_fault(
        &mut self,
        parked: &Parked,
        decider: &mut Decider<'_>,
    ) -> Result<Option<(&'a String, Effect)>, Halt> {
        for (name, effect) in self.faults(parked) {
            self.matched.insert(part_name("fault", name));
            if self.faults_left > 0 && decider.flag(format!("\"{name}\" strikes {}", parked.name), ChoiceKind::Fault)? {
                self.faults_left -= 1;
                return Ok(Some((name, effect)));
            }
        }
        Ok(None)
    }

    async fn refusal(&mut self, server: &mut Server, parked: &Parked) -> Result<Option<Reply>, Halt> {
        for (name, rule) in &self.stage.plan().rules {
            if !self.matches(&rule.requests, parked) {
                continue;
            }
            self.matched.insert(part_name("rule", name));
            let refuses = match &rule.when {
                Some(when) => check::holds(self.stage, server, when)
                    .await?
                    .map_err(|why| Halt::Unjudged(format!("rule \"{name}\": {why}")))?,
                None => true,
            };
            if refuses {
                return Ok(Some(Reply::error(rule.refuse, rule.message.as_ref().unwrap_or(name), None)));
            }
        }
        Ok(None)
    }

    async fn authenticate(
        &mut self,
        server: &mut Server,
        parked: &Parked,
        decider: &mut Decider<'_>,
        now: Time,
    ) -> Result<Option<Caller>, Halt> {
        let token = match &parked.sending.credential {
            Credential::Fixed(caller) => return Ok(Some(caller.clone())),
            Credential::Token(token) => token,
        };
        let standing = self.tokens.standing(server, token, now).await?;
        if standing.stale.is_some()
            && !decider.flag(format!("the cached token has lapsed by {}", parked.name), ChoiceKind::Lapse)?
        {
            return Ok(standing.stale);
        }
        self.tokens.refresh(token, standing.fresh.as_ref(), now);
        Ok(standing.fresh)
    }
}
