//! Lets a call in as EKS does: by an access entry or aws-auth, while its token lasts or the server's cache holds it.

use std::collections::HashMap;

use applyrace_engine::api::{Apis, Caller, Credential, Token};
use applyrace_engine::error::Result;
use applyrace_engine::gate::HeldCall;
use applyrace_engine::gate::filters::{Decision, Filter, FilterContext};
use applyrace_engine::gate::inbox::{Admission, Requester};
use applyrace_engine::history::{Halt, Note};
use applyrace_engine::search::{AccessMode, AccessReason, ChoiceKind, Decider, Footprint};
use applyrace_model::{ReasonKind, System, Time};
use async_trait::async_trait;

use crate::api::{conflicts, identity};

const TOKEN_LIFE: Time = Time::minutes(15);
/// The API server keeps a token for this long, and no flag changes it.
const DEFAULT_CACHE_LIFE: Time = Time::seconds(10);

/// The filter that authenticates tokens.
pub struct EksIdentity {
    cache_life: Time,
    /// Each with the time at which it is dropped. A hit does not extend it.
    cache: HashMap<Token, (Caller, Time)>,
}

/// What a credential would be taken for.
#[derive(Default)]
pub(crate) struct Acceptance {
    pub(crate) fresh: Option<Caller>,
    /// What the cache holds, if that differs. Whether it has lapsed is then the scheduler's choice.
    pub(crate) stale: Option<Caller>,
    pub(crate) has_access_entry: bool,
}

impl Acceptance {
    /// The footprint of accepting a call into `namespace`.
    pub(crate) fn footprint(&self, credential: &Credential, namespace: Option<&str>) -> Footprint {
        let mut footprint = Footprint::default();
        if let Credential::Token(token) = credential {
            footprint = conflicts::authentication(&token.principal, self.has_access_entry);
            // Filling the cache is no write: whatever makes the entry matter conflicts with it already.
            let mode = if self.stale.is_some() { AccessMode::Write } else { AccessMode::Read };
            footprint.add(&("cached token", token), mode, AccessReason::TokenCache);
        }
        if self.fresh.iter().chain(&self.stale).any(|caller| !identity::is_admin(caller)) {
            footprint.merge(&conflicts::authorization(namespace));
        }
        footprint
    }
}

impl EksIdentity {
    /// `cache_life` is how long the server remembers a token that it has accepted.
    pub fn new(cache_life: Option<Time>) -> Self {
        Self { cache_life: cache_life.unwrap_or(DEFAULT_CACHE_LIFE), cache: HashMap::new() }
    }

    fn cached(&self, token: &Token, now: Time) -> Option<&Caller> {
        self.cache.get(token).filter(|(_, until)| now < *until).map(|(caller, _)| caller)
    }

    async fn acceptance(&self, credential: &Credential, apis: &mut Apis<'_>, now: Time) -> Result<Acceptance> {
        let token = match credential {
            Credential::Fixed(caller) => {
                return Ok(Acceptance { fresh: Some(caller.clone()), ..Acceptance::default() });
            }
            Credential::Token(token) => token,
        };
        let mapping = identity::look_up(apis.of(System::Kubernetes)?, &token.principal).await?;
        let fresh = if now - token.made + token.age < TOKEN_LIFE { mapping.caller } else { None };
        let stale = self.cached(token, now).filter(|cached| Some(*cached) != fresh.as_ref()).cloned();
        Ok(Acceptance { fresh, stale, has_access_entry: mapping.has_access_entry })
    }

    /// Records a fresh look-up. A refusal is never cached.
    fn refresh(&mut self, token: &Token, fresh: Option<&Caller>, now: Time) {
        match fresh {
            Some(caller) if self.cached(token, now) == Some(caller) => {}
            Some(caller) => drop(self.cache.insert(token.clone(), (caller.clone(), now + self.cache_life))),
            None => drop(self.cache.remove(token)),
        }
    }
}

#[async_trait(?Send)]
impl Filter for EksIdentity {
    fn stands_before(&self, system: System) -> bool {
        system == System::Kubernetes
    }

    async fn footprint(&self, held: &HeldCall, context: &mut FilterContext<'_, '_>) -> Result<Footprint> {
        let credential = &held.sending.credential;
        let acceptance = self.acceptance(credential, context.apis, context.now).await?;
        Ok(acceptance.footprint(credential, held.call.object.namespace.as_deref()))
    }

    /// A call that is left with no caller gets the server's 401.
    async fn decide(
        &mut self,
        held: &mut HeldCall,
        context: &mut FilterContext<'_, '_>,
        decider: &mut Decider<'_>,
    ) -> Result<Decision, Halt> {
        let Acceptance { fresh, stale, .. } =
            self.acceptance(&held.sending.credential, context.apis, context.now).await?;
        let groups = fresh.iter().flat_map(|caller| &caller.groups);
        for policy in groups.filter_map(|group| group.strip_prefix(identity::UNKNOWN_RIGHTS)) {
            let why = format!("the apply relies on the access policy {policy}, whose rights are not known here");
            context.notes.insert(Note::Doubt(ReasonKind::IamUndecided.because(why)));
        }
        if stale.is_some() && !decider.flag(held.name.to_string(), ChoiceKind::Lapse)? {
            held.call.caller = stale;
            return Ok(Decision::Pass);
        }
        if let Credential::Token(token) = &held.sending.credential {
            self.refresh(token, fresh.as_ref(), context.now);
        }
        held.call.caller = fresh;
        Ok(Decision::Pass)
    }

    /// The cache is taken to hold. It is the next step that may find it lapsed.
    async fn identify(
        &self,
        _: &Requester,
        credential: &Credential,
        context: &mut FilterContext<'_, '_>,
    ) -> Result<(Option<Admission>, Footprint)> {
        let acceptance = self.acceptance(credential, context.apis, context.now).await?;
        let reads = acceptance.footprint(credential, None).without(Some(AccessReason::Authorization));
        Ok((acceptance.stale.or(acceptance.fresh).map(Admission::As), reads))
    }

    fn reset(&mut self) {
        self.cache.clear();
    }
}
