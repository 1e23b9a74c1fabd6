//! An object that a Helm release wrote must not then be deleted by another resource, for good.
//! No plan would show that, as the helm provider does not refresh a chart's objects.

use std::collections::{HashMap, HashSet};

use applyrace_model::Verb;
use async_trait::async_trait;

use super::{Checker, Finding, Moment};
use crate::api::Apis;
use crate::error::Result;
use crate::history::{Action, Breach, Exchange, History, Label};

const NAME: &str = "a release keeps its objects";

pub(crate) struct ReleaseObjects;

fn writes_a_release(label: &Label) -> bool {
    label.action != Action::Destroy && label.resource_type == "helm_release"
}

#[async_trait(?Send)]
impl Checker for ReleaseObjects {
    async fn check(&self, at: Moment, history: &History, _: &mut Apis<'_>) -> Result<Vec<Finding>> {
        if at != Moment::End || history.has_errors() {
            return Ok(Vec::new());
        }
        let (mut writers, mut lost) = (HashMap::new(), HashSet::new());
        for (event, Exchange { object, labels, is_write, error, .. }) in history.exchanges() {
            if !is_write || error.is_some() || labels.is_empty() {
                continue;
            } else if event.step.name.verb != Some(Verb::Delete) {
                lost.remove(object);
                writers.insert(object, labels);
            } else if writers.get(object).is_some_and(|writer| *writer != labels && writer.iter().any(writes_a_release))
            {
                lost.insert(object);
            }
        }
        let broken = || Finding::Broken(Breach { name: NAME.to_owned(), ..Breach::default() });
        Ok((!lost.is_empty()).then(broken).into_iter().collect())
    }
}
