//! Whether anything would answer behind a Service.

use applyrace_engine::api::{Apis, Query};
use applyrace_engine::error::Result;
use applyrace_engine::search::{AccessReason, Footprint};
use applyrace_model::json::{entries, items, text};
use applyrace_model::{ObjectId, known};
use serde_json::Value;

use crate::api::workload::{self, has_labels, is_up, pod};

/// Why nothing would, in the server's words. `reference` has the Service's namespace and name.
/// What the answer depends on is added to `reads`.
pub(super) async fn outage(reference: &Value, apis: &mut Apis<'_>, reads: &mut Footprint) -> Result<Option<String>> {
    let (namespace, name) = (reference["namespace"].as_str(), text(&reference["name"]));
    let query = Query::Object(ObjectId::one(&known::SERVICE, namespace, name));
    reads.include(&apis.reads(&query).without(Some(AccessReason::Readiness)), AccessReason::Backend);
    let service = apis.read(&query).await?;
    if service.is_null() {
        return Ok(Some(format!("service {name:?} not found")));
    }
    let selector = &service["spec"]["selector"];
    // Its addresses are then kept by something else.
    if entries(selector).next().is_none() {
        return Ok(None);
    }
    let mut could_mend = Footprint::default();
    for kind in workload::kinds() {
        let all = Query::Object(ObjectId::all(kind, namespace));
        could_mend.merge(&apis.reads(&all).without(Some(AccessReason::Readiness)));
        let members = apis.read(&all).await?;
        for member in items(&members).iter().filter(|it| has_labels(&pod(it)["metadata"]["labels"], selector)) {
            let own = apis.reads(&Query::Object(ObjectId::of(kind, member)));
            if is_up(member) {
                reads.include(&own, AccessReason::Backend);
                return Ok(None);
            }
            could_mend.merge(&own);
        }
    }
    reads.include(&could_mend, AccessReason::Backend);
    Ok(Some(format!("no endpoints available for service {name:?}")))
}
