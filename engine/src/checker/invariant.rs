//! One of a scenario's invariants.

use applyrace_model::ReasonKind;
use async_trait::async_trait;

use super::{Checker, Finding, Moment};
use crate::api::Apis;
use crate::condition::Condition;
use crate::error::Result;
use crate::history::{Breach, History};
use crate::search::Footprint;

/// A checker of conditions that must hold.
pub struct Invariant {
    /// What its breaches are called.
    pub name: String,
    /// What must hold after every write.
    pub always: Option<Condition>,
    /// What must hold at the end.
    pub finally: Option<Condition>,
}

#[async_trait(?Send)]
impl Checker for Invariant {
    fn watches(&self) -> Option<&Footprint> {
        self.always.as_ref().map(Condition::reads)
    }

    fn combines(&self) -> Option<&Footprint> {
        self.finally.as_ref().map(Condition::reads)
    }

    async fn check(&self, at: Moment, _: &History, apis: &mut Apis<'_>) -> Result<Vec<Finding>> {
        let Some(condition) = (if at == Moment::End { &self.finally } else { &self.always }) else {
            return Ok(Vec::new());
        };
        Ok(vec![match condition.holds(apis).await? {
            Ok(true) => Finding::Holds(self.name.clone()),
            Ok(false) => {
                let mut breach = Breach { name: self.name.clone(), ..Breach::default() };
                for condition in self.always.iter().chain(&self.finally) {
                    breach.concerns.merge(condition.reads());
                }
                Finding::Broken(breach)
            }
            Err(why) => {
                Finding::Unknown(ReasonKind::ScenarioFailed.because(format!("invariant \"{}\": {why}", self.name)))
            }
        }])
    }
}
