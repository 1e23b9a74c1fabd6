//! An apply that timed out waiting for a controller says nothing about the order, since none runs here.

use async_trait::async_trait;

use super::{Checker, Finding, Moment};
use crate::api::Apis;
use crate::error::Result;
use crate::history::History;

pub(crate) struct TimeOuts;

#[async_trait(?Send)]
impl Checker for TimeOuts {
    async fn check(&self, at: Moment, history: &History, _: &mut Apis<'_>) -> Result<Vec<Finding>> {
        let awaited = history.waited_in_vain.iter().filter(|_| at == Moment::End && history.has_errors());
        let why =
            |what| format!("the apply timed out waiting for {what}, which a controller might change on a real cluster");
        Ok(awaited.map(why).map(Finding::Void).collect())
    }
}
