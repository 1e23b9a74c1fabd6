//! An apply that timed out waiting for a controller says nothing about the order, since none runs here.

use applyrace_engine::api::Apis;
use applyrace_engine::checker::{Checker, Finding, Moment};
use applyrace_engine::error::Result;
use applyrace_engine::history::{FailedOperation, History, Label};
use applyrace_model::ReasonKind;
use async_trait::async_trait;

pub(crate) struct TimeOuts;

#[async_trait(?Send)]
impl Checker for TimeOuts {
    async fn check(&self, at: Moment, history: &History, _: &mut Apis<'_>) -> Result<Vec<Finding>> {
        let awaited_by = |failed: &FailedOperation| {
            let is_own =
                |labels: &[Label]| labels.is_empty() || labels.iter().any(|label| label.address == failed.operation);
            history.waited_in_vain.iter().find(|(_, labels)| is_own(labels)).map(|(object, _)| object)
        };
        // The error of a resource that did not wait is a result.
        let awaited: Option<Vec<_>> = history.errors().map(awaited_by).collect();
        let (Moment::End, Some([what, ..])) = (at, awaited.as_deref()) else { return Ok(Vec::new()) };
        let why = format!("the apply timed out waiting for {what}, which a controller might change on a real cluster");
        Ok(vec![Finding::Void(ReasonKind::NeedsController.because(why))])
    }
}

#[cfg(test)]
mod tests {
    use applyrace_model::known;

    use super::*;
    use applyrace_engine::history::{Failure, LabelAction};

    #[tokio::test]
    async fn only_the_errors_of_resources_that_waited_are_time_outs() {
        let waiter = Label { action: LabelAction::Destroy, address: "a.waiter".to_owned() };
        for (failed, is_void) in
            [(&["a.waiter"][..], true), (&["a.other"], false), (&["a.waiter", "a.other"], false), (&[], false)]
        {
            let error = |address: &&str| FailedOperation { operation: address.to_string(), ..Failure::Killed.into() };
            let history = History {
                waited_in_vain: [(known::namespace("shop"), vec![waiter.clone()])].into(),
                failures: vec![failed.iter().map(error).collect()],
                ..History::default()
            };
            let findings = TimeOuts.check(Moment::End, &history, &mut Apis::new(Vec::new())).await.unwrap();
            assert_eq!(matches!(findings[..], [Finding::Void(_)]), is_void, "{failed:?}");
        }
    }
}
