//! Each object in the manifest of a Helm release must be there at the end, whether or not the release was changed.
//! No plan would show that, as the helm provider does not refresh a chart's objects.

use applyrace_engine::api::{Apis, Query};
use applyrace_engine::checker::{Checker, Finding, Moment, breach};
use applyrace_engine::error::Result;
use applyrace_engine::history::{Detail, History};
use applyrace_model::json::items;
use applyrace_model::{ObjectId, ReasonKind, known};
use async_trait::async_trait;

use super::missing::{in_cluster, is_gone};
use crate::api::helm::HelmRelease;

/// What this checker's findings are called.
pub const NAME: &str = "a release keeps its objects";

/// Finds objects of a Helm release that are missing at the end.
pub struct ReleaseObjects;

#[async_trait(?Send)]
impl Checker for ReleaseObjects {
    async fn check(&self, at: Moment, history: &History, apis: &mut Apis<'_>) -> Result<Vec<Finding>> {
        if !at.is_quiet_end(history) {
            return Ok(Vec::new());
        }
        let gone: Vec<_> =
            in_cluster(history).filter(|write| is_gone(&write.after)).map(|write| &write.object).collect();
        let (mut findings, mut lines) = (Vec::new(), Vec::new());
        // Helm keeps its records in either, as `helm_driver` says.
        for kind in [&known::SECRET, &known::CONFIG_MAP] {
            if gone.is_empty() {
                break;
            }
            let records = apis.read(&Query::Object(ObjectId::all(kind, None))).await?;
            for release in items(&records).iter().filter_map(HelmRelease::deployed) {
                match release {
                    Ok(release) => lines.extend(gone.iter().filter(|object| release.holds(object)).map(|object| {
                        (*object, Detail::Missing(format!("{object}, which the release {} holds", release.name)))
                    })),
                    Err(why) => findings.push(Finding::Unknown(ReasonKind::ChartUnavailable.because(why))),
                }
            }
        }
        findings.extend(breach(NAME, lines, apis).map(Finding::Broken));
        Ok(findings)
    }
}
