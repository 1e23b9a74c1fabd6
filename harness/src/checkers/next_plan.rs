//! After an apply that reports success, the next plan must be empty.

use applyrace_engine::api::Apis;
use applyrace_engine::checker::{Checker, Finding, Moment};
use applyrace_engine::error::Result;
use applyrace_engine::history::{Breach, Detail, History, Label};
use applyrace_model::Caveat;
use async_trait::async_trait;

use crate::actors::terraform::NextPlan;

const NAME: &str = "the next plan is empty";
const MAX_CAVEATS: usize = 3;

pub(crate) struct NextPlanIsEmpty(pub(crate) NextPlan);

#[async_trait(?Send)]
impl Checker for NextPlanIsEmpty {
    async fn check(&self, at: Moment, history: &History, _: &mut Apis<'_>) -> Result<Vec<Finding>> {
        if !at.is_quiet_end(history) {
            return Ok(Vec::new());
        }
        let drift = self.0.borrow();
        let perpetual = drift.from_configuration.iter().take(MAX_CAVEATS);
        let mut findings: Vec<_> =
            perpetual.map(|diff| Finding::Caveat(Caveat::PerpetualDiff(diff.to_string()))).collect();
        if !drift.from_cluster.is_empty() {
            let details = drift
                .from_cluster
                .iter()
                .cloned()
                .map(|it| Detail::Drift { address: it.address, what: it.what })
                .collect();
            let mut breach = Breach { name: NAME.to_owned(), details, ..Breach::default() };
            let is_left_over = |label: &Label| drift.from_cluster.iter().any(|diff| diff.address == label.address);
            for (event, _) in history.exchanges().filter(|(_, exchange)| exchange.labels.iter().any(is_left_over)) {
                breach.concerns.merge(&event.step.footprint);
            }
            findings.push(Finding::Broken(breach));
        }
        Ok(findings)
    }
}
