//! Aggregated APIs. While one has nothing ready behind it, its group is unavailable, and no namespace can finish its
//! deletion, since nobody can tell whether it is empty.

use applyrace_engine::api::{Apis, Query};
use applyrace_engine::error::Result;
use applyrace_engine::gate::HeldCall;
use applyrace_engine::gate::filters::{Decision, Filter, FilterContext};
use applyrace_engine::history::Halt;
use applyrace_engine::search::{AccessReason, Decider, Footprint};
use applyrace_model::json::{items, text};
use applyrace_model::{ObjectId, ReasonKind, System, known};
use async_trait::async_trait;

use super::backend;
use crate::api::{CONTROLLERS, request};

/// Refuses the calls to an aggregated API that is down.
pub struct AggregatedApis;

enum ApiAvailability {
    /// The call needs none that is down, and asks none for an answer.
    Unconcerned,
    Down(String),
    /// Only the aggregated server of this name could answer.
    Asked(String),
}

async fn standing(held: &HeldCall, apis: &mut Apis<'_>, reads: &mut Footprint) -> Result<ApiAvailability> {
    let kind = &held.call.object.kind;
    let ends_a_namespace = held.name.actor == CONTROLLERS && held.call.part.as_deref() == Some("finalize");
    if !ends_a_namespace && (kind.is_built_in() || request::is_discovery(&held.call.object)) {
        return Ok(ApiAvailability::Unconcerned);
    }
    let all = ObjectId::all(&known::API_SERVICE, None);
    let needed =
        ObjectId { name: (!ends_a_namespace).then(|| format!("{}.{}", kind.version, kind.group)), ..all.clone() };
    reads.include(&apis.reads(&Query::Object(needed.clone())), AccessReason::Backend);
    for registration in items(&*apis.read(&Query::Object(all)).await?) {
        let (name, service) = (text(&registration["metadata"]["name"]), &registration["spec"]["service"]);
        if service.is_null() || needed.name.as_ref().is_some_and(|needed| needed != name) {
            continue;
        }
        match (backend::outage(service, apis, reads).await?, ends_a_namespace) {
            (Some(why), true) => {
                return Ok(ApiAvailability::Down(format!("the API {name} cannot be discovered: {why}")));
            }
            (Some(_), false) => {
                return Ok(ApiAvailability::Down("the server is currently unable to handle the request".to_owned()));
            }
            (None, false) => return Ok(ApiAvailability::Asked(name.to_owned())),
            (None, true) => {}
        }
    }
    Ok(ApiAvailability::Unconcerned)
}

#[async_trait(?Send)]
impl Filter for AggregatedApis {
    fn stands_before(&self, system: System) -> bool {
        system == System::Kubernetes
    }

    async fn footprint(&self, held: &HeldCall, context: &mut FilterContext<'_, '_>) -> Result<Footprint> {
        let mut reads = Footprint::default();
        standing(held, context.apis, &mut reads).await?;
        Ok(reads)
    }

    async fn decide(
        &mut self,
        held: &mut HeldCall,
        context: &mut FilterContext<'_, '_>,
        _: &mut Decider<'_>,
    ) -> Result<Decision, Halt> {
        if super::is_exempt(held, context) {
            return Ok(Decision::Pass);
        }
        match standing(held, context.apis, &mut Footprint::default()).await? {
            ApiAvailability::Unconcerned => Ok(Decision::Pass),
            ApiAvailability::Down(message) => Ok(Decision::refuse(503, message)),
            ApiAvailability::Asked(name) => Err(Halt::Unjudged(ReasonKind::NeedsController.because(format!(
                "{} needs an answer from the aggregated API {name}, whose server does not run here; leave that request out",
                held.name
            )))),
        }
    }
}
