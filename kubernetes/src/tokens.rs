//! Which token an operation holds, and when it was made.

use std::cell::RefCell;
use std::collections::HashMap;

use applyrace_engine::api::{Credential, Token};
use applyrace_model::Time;
use applyrace_scenarios::format::TokenSource;

use crate::strategy::ResolvedStrategy;

/// An exec credential advertises this expiry, a minute short of the token's own.
const EXEC_LIFE: Time = Time::minutes(14);

/// The tokens of a plan or of an apply. Each starts the provider anew.
#[derive(Default)]
pub struct Tokens {
    planned: Time,
    started: Time,
    /// When each identity's exec plugin last ran.
    executed: RefCell<HashMap<String, Time>>,
}

impl Tokens {
    /// The tokens of an apply that was planned and started at these times.
    pub fn new(planned: Time, started: Time) -> Self {
        Self { planned, started, executed: RefCell::default() }
    }

    pub(crate) fn credential(&self, strategy: &ResolvedStrategy, actor: &str, identity: &str, now: Time) -> Credential {
        let (token, definition) = match (strategy.credential(identity), strategy.spec.identities.get(identity)) {
            (Credential::Token(token), Some(definition)) => (token, definition),
            (credential, _) => return credential,
        };
        let (made, age) = match definition.token {
            TokenSource::State => (Time::ZERO, definition.token_age),
            TokenSource::Plan => (self.planned, Time::ZERO),
            TokenSource::Ephemeral => (self.started, Time::ZERO),
            TokenSource::Exec => {
                let mut executed = self.executed.borrow_mut();
                let made = executed.entry(identity.to_owned()).or_insert(now);
                if now - *made >= EXEC_LIFE {
                    *made = now;
                }
                (*made, Time::ZERO)
            }
        };
        let is_renewed = definition.token == TokenSource::Exec;
        Credential::Token(Token { holder: actor.to_owned(), made, age, is_renewed, ..token })
    }
}
