//! Evaluates a scenario's CEL expressions against the APIs.

use applyrace_model::System;
use applyrace_scenarios::{Expression, Query as Function};
use serde_json::Value;

use crate::api::{Apis, Query};
use crate::error::Result;
use crate::search::{Footprint, Reason};
use crate::strategy::ResolvedStrategy;

/// True, false, or why it is neither.
pub(crate) type Truth = std::result::Result<bool, String>;

pub(crate) struct Condition {
    expression: Expression,
    /// One for each of the expression's functions.
    queries: Vec<Query>,
    reads: Footprint,
}

impl Condition {
    /// The objects that `expression` names must be among those of `strategy`.
    pub(crate) fn new(expression: &Expression, strategy: &ResolvedStrategy, apis: &Apis<'_>) -> Self {
        let query = |function: &Function| match function {
            Function::Present(object) | Function::Object(object) | Function::List(object) => {
                Query::Object(strategy.target(object).clone())
            }
            Function::Terminating(object) => Query::Terminating(strategy.target(object).clone()),
            Function::Mapped(who) => Query::Accepts(System::Kubernetes, strategy.credential(who)),
            Function::Can(who, verb, object) => {
                Query::Allows(strategy.credential(who), verb.clone(), strategy.target(object).clone())
            }
        };
        let queries: Vec<Query> = expression.queries().iter().map(query).collect();
        let mut reads = Footprint::default();
        queries.iter().for_each(|query| reads.include(&apis.reads(query), Reason::Condition));
        Self { expression: expression.clone(), queries, reads }
    }

    /// Everything whose change could change its value.
    pub(crate) fn reads(&self) -> &Footprint {
        &self.reads
    }

    pub(crate) async fn holds(&self, apis: &mut Apis<'_>) -> Result<Truth> {
        let mut answers = Vec::new();
        for (function, query) in self.expression.queries().iter().zip(&self.queries) {
            let answer = apis.read(query).await?;
            answers.push(match function {
                Function::Present(_) => (!answer.is_null()).into(),
                _ => (*answer).clone(),
            });
        }
        Ok(self.expression.holds(&answers, &Value::Null))
    }
}
