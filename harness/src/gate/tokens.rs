//! The API server's cache of accepted tokens.

use std::collections::HashMap;

use applyrace_scenarios::Time;

use super::identity::{self, Caller, TOKEN_LIFE, Token};
use crate::error::Result;
use crate::server::Server;

/// The API server keeps a token for this long, and no flag changes it.
const DEFAULT_LIFE: Time = Time::seconds(10);

pub(super) struct TokenCache {
    life: Time,
    /// Each with the time at which it is dropped. A hit does not extend it.
    entries: HashMap<Token, (Caller, Time)>,
}

/// What a token would be taken for.
pub(super) struct Standing {
    pub(super) fresh: Option<Caller>,
    /// What the cache holds, if that differs. Whether it has lapsed is then the scheduler's choice.
    pub(super) stale: Option<Caller>,
    pub(super) has_access_entry: bool,
}

impl TokenCache {
    pub(super) fn new(life: Option<Time>) -> Self {
        Self { life: life.unwrap_or(DEFAULT_LIFE), entries: HashMap::new() }
    }

    fn cached(&self, token: &Token, now: Time) -> Option<&Caller> {
        self.entries.get(token).filter(|(_, until)| now < *until).map(|(caller, _)| caller)
    }

    pub(super) async fn standing(&self, server: &mut Server, token: &Token, now: Time) -> Result<Standing> {
        let mapping = identity::look_up(server, &token.principal).await?;
        let fresh = mapping.caller.filter(|_| now - token.made + token.age < TOKEN_LIFE);
        let stale = self.cached(token, now).filter(|cached| Some(*cached) != fresh.as_ref()).cloned();
        Ok(Standing { fresh, stale, has_access_entry: mapping.has_access_entry })
    }

    /// Records a fresh look-up. A refusal is never cached.
    pub(super) fn refresh(&mut self, token: &Token, fresh: Option<&Caller>, now: Time) {
        match fresh {
            Some(caller) if self.cached(token, now) == Some(caller) => {}
            Some(caller) => drop(self.entries.insert(token.clone(), (caller.clone(), now + self.life))),
            None => drop(self.entries.remove(token)),
        }
    }
}
