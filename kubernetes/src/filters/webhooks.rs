//! Admission webhooks. None is ever called, but one with nothing ready behind it has its failure policy.

use std::sync::Arc;

use applyrace_engine::api::{Apis, Call, Query};
use applyrace_engine::error::Result;
use applyrace_engine::gate::HeldCall;
use applyrace_engine::gate::filters::{Decision, Filter, FilterContext};
use applyrace_engine::history::{Halt, Note, Phase};
use applyrace_engine::search::{AccessReason, Decider, Footprint};
use applyrace_model::json::{items, text};
use applyrace_model::{BUILT_IN, Caveat, Kind, ObjectId, ReasonKind, System, Verb, known};
use async_trait::async_trait;
use serde_json::Value;

use super::backend;
use crate::api::CONTROLLERS;
use crate::api::webhooks::{self, AdmissionRequest};

/// Applies the failure policy of a webhook that is down.
pub struct Webhooks;

/// What the webhooks make of a call.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Hooked {
    Unmatched,
    Passed,
    Refused(String),
    /// This webhook is down, and has conditions in the server's own CEL.
    Unknown(String),
}

/// The real controllers try again until they are let in. Only a deletion that they cannot make holds an apply up.
fn is_exempt(held: &HeldCall, phase: Phase) -> bool {
    phase == Phase::Prepare || (held.name.actor == CONTROLLERS && held.call.verb != Verb::Delete)
}

/// What the answer depends on is added to `reads`.
pub(crate) async fn consult(call: &Call, apis: &mut Apis<'_>, reads: &mut Footprint) -> Result<Hooked> {
    if !AdmissionRequest::applies_to(call) {
        return Ok(Hooked::Unmatched);
    }
    let before = match call.verb {
        Verb::Post => Arc::default(),
        _ => apis.read(&Query::Object(call.object.clone())).await?,
    };
    let Some(admission) = AdmissionRequest::of(call, &before) else { return Ok(Hooked::Unmatched) };
    reads.merge(&admission.footprint());
    let mut hooked = Hooked::Unmatched;
    for kind in [&known::MUTATING_WEBHOOKS, &known::VALIDATING_WEBHOOKS] {
        let configurations = apis.read(&Query::Object(ObjectId::all(kind, None))).await?;
        for webhook in items(&configurations).iter().flat_map(|it| items(&it["webhooks"])) {
            if !matches(&admission, &call.object, webhook, apis, reads).await? {
                continue;
            }
            hooked = Hooked::Passed;
            let service = &webhook["clientConfig"]["service"];
            if webhook["failurePolicy"] == "Ignore" || service.is_null() {
                continue;
            }
            match backend::outage(service, apis, reads).await? {
                Some(why) if items(&webhook["matchConditions"]).is_empty() => {
                    return Ok(Hooked::Refused(webhooks::error(webhook, &why)));
                }
                Some(_) => return Ok(Hooked::Unknown(text(&webhook["name"]).to_owned())),
                None => {}
            }
        }
    }
    Ok(hooked)
}

/// Whether a webhook would be called for a request. What that depends on is added to `reads`.
pub async fn matches(
    admission: &AdmissionRequest<'_>,
    object: &ObjectId,
    webhook: &Value,
    apis: &mut Apis<'_>,
    reads: &mut Footprint,
) -> Result<bool> {
    let served = served_versions(&object.kind, apis).await?;
    if !admission.meets_rules(webhook, &served.iter().map(String::as_str).collect::<Vec<_>>()) {
        return Ok(false);
    }
    let Some(name) = &object.namespace else { return Ok(admission.meets_selectors(webhook, &Value::Null)) };
    let query = Query::Object(known::namespace(name));
    if webhook["namespaceSelector"].as_object().is_some_and(|selector| !selector.is_empty()) {
        reads.include(&apis.reads(&query), AccessReason::Admission);
    }
    let namespace = apis.read(&query).await?;
    // The server refuses a write into a missing namespace first.
    Ok(!namespace.is_null() && admission.meets_selectors(webhook, &namespace))
}

async fn served_versions(kind: &Arc<Kind>, apis: &mut Apis<'_>) -> Result<Vec<String>> {
    if kind.is_built_in() {
        return Ok(BUILT_IN.iter().filter(|it| *it == kind).map(|it| it.version.clone()).collect());
    }
    let definition = apis.read(&Query::Object(known::definition_of(kind))).await?;
    Ok(items(&definition["spec"]["versions"]).iter().map(|version| text(&version["name"]).to_owned()).collect())
}

#[async_trait(?Send)]
impl Filter for Webhooks {
    fn stands_before(&self, system: System) -> bool {
        system == System::Kubernetes
    }

    async fn footprint(&self, held: &HeldCall, context: &mut FilterContext<'_, '_>) -> Result<Footprint> {
        let mut reads = Footprint::default();
        if !is_exempt(held, context.phase) {
            consult(&held.call, context.apis, &mut reads).await?;
        }
        Ok(reads)
    }

    async fn decide(
        &mut self,
        held: &mut HeldCall,
        context: &mut FilterContext<'_, '_>,
        _: &mut Decider<'_>,
    ) -> Result<Decision, Halt> {
        if is_exempt(held, context.phase) || held.call.caller.is_none() {
            return Ok(Decision::Pass);
        }
        match consult(&held.call, context.apis, &mut Footprint::default()).await? {
            Hooked::Unmatched => {}
            Hooked::Passed => context.notes.extend([Note::Caveat(Caveat::WebhooksIgnored)]),
            Hooked::Refused(message) => return Ok(Decision::refuse(500, message)),
            Hooked::Unknown(name) => context.notes.extend([Note::Doubt(ReasonKind::NeedsController.because(format!(
                "the webhook {name:?} can be down when {} is written, and its matchConditions are not evaluated here; \
                 order that write after the webhook's workload, or before it goes",
                held.call.object
            )))]),
        }
        Ok(Decision::Pass)
    }
}
