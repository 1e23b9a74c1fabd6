//! Answers an expression's questions from what the API server holds.

mod outcome;

use applyrace_scenarios::{Expression, Query};
use serde_json::Value;

pub(crate) use self::outcome::{Class, Outage, Outcome};
use crate::error::Result;
use crate::gate::{Caller, Credential, conflicts, identity};
use crate::json::is_terminating;
use crate::search::{Footprint, Reason};
use crate::server::Server;
use crate::stage::Stage;

/// True, false, or why it is neither.
pub(crate) type Truth = std::result::Result<bool, String>;

/// Everything whose change could change the expression's value.
pub(crate) fn reads(stage: &Stage, expression: &Expression) -> Footprint {
    let mut footprint = Footprint::default();
    for query in expression.queries() {
        if let Query::Mapped(who) | Query::Can(who, ..) = query
            && let Credential::Token(token) = Credential::of(stage.plan(), who)
        {
            footprint.include(&conflicts::authentication(&token.principal, false), Reason::Condition);
        }
        match (query, query.object()) {
            (Query::Can(..), Some(object)) => {
                footprint
                    .include(&conflicts::authorization(stage.target(object).namespace.as_deref()), Reason::Condition);
            }
            (_, Some(object)) => footprint.include(&conflicts::reading(stage.target(object)), Reason::Condition),
            (_, None) => {}
        }
    }
    footprint
}

pub(crate) async fn holds(stage: &Stage, server: &mut Server, expression: &Expression) -> Result<Truth> {
    let mut answers = Vec::new();
    for query in expression.queries() {
        answers.push(match query {
            Query::Present(object) => (!server.get(stage.target(object)).await?.is_null()).into(),
            Query::Terminating(object) => is_terminating(&*server.get(stage.target(object)).await?).into(),
            Query::Object(object) | Query::List(object) => (*server.get(stage.target(object)).await?).clone(),
            Query::Mapped(who) => caller(stage, server, who).await?.is_some().into(),
            Query::Can(who, verb, object) => match caller(stage, server, who).await? {
                Some(caller) => {
                    server.allows(&caller.user, &caller.all_groups(), verb, stage.target(object)).await?.into()
                }
                None => false.into(),
            },
        });
    }
    Ok(expression.holds(&answers, &Value::Null))
}

/// Who this would be with a new token. It neither uses nor fills the token cache.
async fn caller(stage: &Stage, server: &mut Server, who: &str) -> Result<Option<Caller>> {
    Ok(match Credential::of(stage.plan(), who) {
        Credential::Fixed(caller) => Some(caller),
        Credential::Token(token) => identity::look_up(server, &token.principal).await?.caller,
    })
}
