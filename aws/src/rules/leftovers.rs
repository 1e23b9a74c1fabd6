//! What a deletion leaves behind for good, when the service's role has lost its rights too early.

use std::cell::RefCell;
use std::rc::Rc;

use applyrace_engine::api::Apis;
use applyrace_engine::checker::{Checker, Finding, Moment};
use applyrace_engine::error::Result;
use applyrace_engine::history::{Breach, Detail, History};
use applyrace_engine::search::Footprint;
use async_trait::async_trait;

/// What this checker's findings are called.
const NAME: &str = "a service keeps its role's rights until it has gone";

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Leftover {
    pub(super) what: String,
    pub(super) rule: String,
}

/// The leftovers of one trial, each with what its call depended on. Its clones share them.
#[derive(Clone, Default)]
pub(crate) struct Leftovers(Rc<RefCell<Vec<(Leftover, Footprint)>>>);

impl Leftovers {
    pub(super) fn add(&self, leftover: Leftover, concerns: &Footprint) {
        let mut all = self.0.borrow_mut();
        if all.iter().all(|(known, _)| known.what != leftover.what) {
            all.push((leftover, concerns.clone()));
        }
    }

    pub(crate) fn clear(&self) {
        self.0.take();
    }
}

#[async_trait(?Send)]
impl Checker for Leftovers {
    async fn check(&self, at: Moment, _: &History, _: &mut Apis<'_>) -> Result<Vec<Finding>> {
        let mut breach = Breach { name: NAME.to_owned(), ..Breach::default() };
        for (Leftover { what, rule }, concerns) in self.0.borrow().iter().filter(|_| at == Moment::End) {
            breach.details.extend([Detail::Stuck(what.clone()), Detail::Rule(rule.clone())]);
            breach.concerns.merge(concerns);
        }
        Ok(if breach.details.is_empty() { Vec::new() } else { vec![Finding::Broken(breach)] })
    }
}
