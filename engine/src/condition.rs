//! A question about the APIs' objects whose answer is true or false, such as an invariant or the `when` of a rule.

use std::sync::Arc;

use serde_json::Value;

use crate::api::{Apis, Query};
use crate::error::Result;
use crate::search::{AccessReason, Footprint};

/// True, false, or why it is neither.
pub type Truth = std::result::Result<bool, String>;

type Evaluate = dyn Fn(&[Arc<Value>]) -> Truth;

/// A function of what some queries answer. The search thereby knows all that it reads.
pub struct Condition {
    queries: Vec<Query>,
    evaluate: Box<Evaluate>,
    reads: Footprint,
}

impl Condition {
    /// `evaluate` gets the answer to each query, in their order.
    pub fn new(queries: Vec<Query>, apis: &Apis<'_>, evaluate: impl Fn(&[Arc<Value>]) -> Truth + 'static) -> Self {
        let mut reads = Footprint::default();
        for query in &queries {
            reads.include(&apis.reads(query), AccessReason::Condition);
        }
        Self { queries, evaluate: Box::new(evaluate), reads }
    }

    /// Everything whose change could change its value.
    pub(crate) fn reads(&self) -> &Footprint {
        &self.reads
    }

    /// Evaluates it against the present state.
    pub(crate) async fn holds(&self, apis: &mut Apis<'_>) -> Result<Truth> {
        let mut answers = Vec::new();
        for query in &self.queries {
            answers.push(apis.read(query).await?);
        }
        Ok((self.evaluate)(&answers))
    }
}
