//! A pod gets the credentials of a pod identity association only if that is in effect when the pod is admitted. Nothing
//! restarts a pod that came too early, and no apply shows it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use applyrace_engine::actor::{Actor, ActorContext, LandedWrites, Reaction};
use applyrace_engine::api::{Apis, Query};
use applyrace_engine::checker::{Checker, Finding, Moment};
use applyrace_engine::error::Result;
use applyrace_engine::gate::HeldCall;
use applyrace_engine::gate::filters::{Decision, Filter, FilterContext};
use applyrace_engine::history::{Breach, Detail, Halt, History, Note};
use applyrace_engine::search::{AccessMode, Decider, Footprint};
use applyrace_kubernetes::api::workload;
use applyrace_model::json::is_terminating;
use applyrace_model::{ObjectId, Role, System, Time, Verb};
use async_trait::async_trait;

use crate::outline::{ApplyOperation, OperationKey};
use crate::rules::progress::{ApplyProgress, Existence, ResourceVersion, Version, Viewpoint};
use crate::rules::spreading::{SPREAD, unseen_sleep};
use crate::rules::with_cause;
use crate::terms::Sleeps;

const ASSOCIATION: &str = "aws_eks_pod_identity_association";
const RULE: &str = "EKS gives a pod its credentials only if its association is in effect when the pod is admitted.";
/// What this checker's findings are called.
const NAME: &str = "pods get their credentials";

/// Why a workload's pods have no credentials.
struct EarlyPods {
    cause: String,
    concerns: Footprint,
}

#[derive(Default)]
struct Admissions {
    progress: ApplyProgress,
    /// How long an association takes to come into effect in this trial, once the search has picked that.
    spread: Option<Time>,
    /// For the write that has just been let through: why any pods that it makes come too early.
    latest: Option<EarlyPods>,
    without_credentials: BTreeMap<ObjectId, EarlyPods>,
}

/// As a filter it sees when a workload is written, as an actor whether that makes new pods, and as a checker it reports
/// those that came too early. Its clones share what they know.
#[derive(Clone, Default)]
pub(crate) struct PodIdentities {
    admissions: Rc<RefCell<Admissions>>,
    pub(crate) sleeps: Sleeps,
}

/// The service account of the workload that a call writes, if the apply makes any association.
async fn account_of(held: &HeldCall, caller: &ApplyOperation, apis: &mut Apis<'_>) -> Result<Option<ObjectId>> {
    let call = &held.call;
    let makes_pods = call.is_write() && call.verb != Verb::Delete && workload::kinds().contains(&&call.object.kind);
    if !makes_pods || caller.outline.resources.iter().all(|it| it.resource_type != ASSOCIATION || it.effects.is_empty())
    {
        return Ok(None);
    }
    let given = &workload::pod(&call.body)["spec"];
    if call.verb != Verb::Patch || given.get("serviceAccountName").is_some() {
        return Ok(Some(workload::account(&call.object, &call.body)));
    }
    // A patch that replaces the whole spec has it as the value of one of its operations.
    let replaced = applyrace_model::json::items(&call.body).iter().find(|it| it["path"] == "/spec");
    Ok(Some(match replaced {
        Some(operation) => workload::account(&call.object, &serde_json::json!({"spec": operation["value"]})),
        None => workload::account(&call.object, &*apis.read(&Query::Object(call.object.clone())).await?),
    }))
}

/// The associations of a service account, as far as the apply knows them.
fn associations_of<'a>(view: Viewpoint<'a>, account: &ObjectId) -> Vec<ResourceVersion<'a>> {
    let mut all = view.versions(ASSOCIATION);
    all.retain(|it| {
        it.value("namespace").as_str() == account.namespace.as_deref() && it.value("service_account") == account.name()
    });
    all
}

fn reads(caller: &ApplyOperation, associations: &[ResourceVersion<'_>]) -> Footprint {
    let mut footprint = Footprint::default();
    for operation in associations.iter().filter_map(|it| it.operation) {
        footprint.merge(&caller.outline.progress_of(operation, AccessMode::Read));
    }
    footprint
}

/// How an association stands when a pod is admitted.
enum AssociationStatus {
    /// It is in effect, or else the apply makes none.
    Settled,
    Coming(OperationKey),
    /// It was made at least this long ago.
    Fresh(OperationKey, Time),
}

fn status(view: Viewpoint<'_>, associations: &[ResourceVersion<'_>]) -> AssociationStatus {
    let is_settled = |it: &ResourceVersion<'_>| {
        it.version == Version::Old && it.may_be_present() || it.resource.effects == [crate::ActionEffect::Changes]
    };
    let new =
        associations.iter().find(|it| it.version == Version::New).filter(|_| !associations.iter().any(is_settled));
    match new.and_then(|it| Some((it.presence, it.operation?))) {
        Some((Existence::Coming, key)) if !view.is_far_ahead(key) => AssociationStatus::Coming(key),
        Some((Existence::Present, key)) => {
            view.age_if_fresh(key).map_or(AssociationStatus::Settled, |age| AssociationStatus::Fresh(key, age))
        }
        _ => AssociationStatus::Settled,
    }
}

#[async_trait(?Send)]
impl Filter for PodIdentities {
    async fn footprint(&self, held: &HeldCall, context: &mut FilterContext<'_, '_>) -> Result<Footprint> {
        let Some(caller) = ApplyOperation::of(&held.call.request) else { return Ok(Footprint::default()) };
        let Some(account) = account_of(held, caller, context.apis).await? else { return Ok(Footprint::default()) };
        let view = Viewpoint { caller, progress: &self.admissions.borrow().progress };
        Ok(reads(caller, &associations_of(view, &account)))
    }

    async fn decide(
        &mut self,
        held: &mut HeldCall,
        context: &mut FilterContext<'_, '_>,
        decider: &mut Decider<'_>,
    ) -> Result<Decision, Halt> {
        self.admissions.borrow_mut().latest = None;
        let Some(caller) = ApplyOperation::of(&held.call.request) else { return Ok(Decision::Pass) };
        if held.call.is_write() && held.call.object.kind.system == System::Aws {
            self.admissions.borrow_mut().progress.note(caller);
        }
        let Some(account) = account_of(held, caller, context.apis).await? else { return Ok(Decision::Pass) };
        let Admissions { progress, spread, latest, .. } = &mut *self.admissions.borrow_mut();
        let view = Viewpoint { caller, progress };
        let associations = associations_of(view, &account);
        let cause = match status(view, &associations) {
            AssociationStatus::Settled => None,
            AssociationStatus::Coming(key) => Some(format!(
                "{}; make it depend on a `time_sleep` of 30s that depends on the association",
                view.lateness_of(key)
            )),
            AssociationStatus::Fresh(..) if self.sleeps == Sleeps::LeftOut => {
                context.notes.insert(Note::Doubt(unseen_sleep(&caller.resource().address)));
                None
            }
            AssociationStatus::Fresh(key, age) => {
                let takes = match *spread {
                    Some(picked) => picked,
                    None => *spread.insert(decider.duration("the spread of a pod identity association", SPREAD)?),
                };
                (takes > age).then(|| crate::rules::spreading::too_soon(view, key))
            }
        };
        *latest = cause.map(|cause| EarlyPods { cause, concerns: reads(caller, &associations) });
        Ok(Decision::Pass)
    }

    fn reset(&mut self) {
        self.admissions.take();
    }
}

impl Actor for PodIdentities {
    fn name(&self) -> &str {
        "EKS Pod Identity"
    }

    fn role(&self) -> Role {
        Role::StandIn
    }

    fn react(&self, landed: &LandedWrites<'_>, _: &ActorContext) -> Vec<Reaction> {
        let admissions = &mut *self.admissions.borrow_mut();
        for write in landed.writes.iter().filter(|write| workload::kinds().contains(&&write.object.kind)) {
            let pods = |it: &'_ serde_json::Value| {
                (it["spec"].get("template").unwrap_or(&it["spec"]).clone(), it["spec"]["replicas"] == 0)
            };
            let has_pods =
                !write.after.is_null() && !is_terminating(&write.after) && write.after["spec"]["replicas"] != 0;
            if has_pods && pods(&write.before) == pods(&write.after) {
                continue;
            }
            admissions.without_credentials.remove(&write.object);
            if let Some(early) = admissions.latest.take().filter(|_| has_pods) {
                admissions.without_credentials.insert(write.object.clone(), early);
            }
        }
        Vec::new()
    }
}

#[async_trait(?Send)]
impl Checker for PodIdentities {
    async fn check(&self, at: Moment, history: &History, apis: &mut Apis<'_>) -> Result<Vec<Finding>> {
        if !at.is_quiet_end(history) {
            return Ok(Vec::new());
        }
        let mut breach = Breach { name: NAME.to_owned(), ..Breach::default() };
        for (workload, EarlyPods { cause, concerns }) in &self.admissions.borrow().without_credentials {
            let missing = format!("the AWS credentials of the pods of {workload}, until those are restarted");
            breach.details.extend([Detail::Missing(missing), Detail::Rule(with_cause(RULE, cause))]);
            breach.concerns.merge(concerns);
            breach.concerns.merge(&apis.reads(&Query::Object(workload.clone())));
        }
        Ok(if breach.details.is_empty() { Vec::new() } else { vec![Finding::Broken(breach)] })
    }
}
