//! Brings the server, the account and the state to where a change begins.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use applyrace_engine::api::Query;
use applyrace_model::known::AWS_AUTH;
use applyrace_model::{Caveat, InconclusiveReason, ObjectId, Place};
use applyrace_scenarios::Manifest;
use applyrace_scenarios::format::{self, ActorKeys};
use applyrace_terraform::source::Folder;
use serde_json::{Value, json};

use super::access::patches_aws_auth_before;
use super::builder::{EARLIER_APPLY_FAILS, ExperimentBuilder, GIVE_SET_UP};
use super::{TerraformChange, TestCase, aws};
use crate::actors::PreparationStep;
use crate::actors::terraform::{Account, Goal, SetUpApply, Terraform, WorkspaceSettings, earlier};
use crate::error::Result;
use crate::relay::RecordedValues;

/// The further actors that apply a configuration, by name.
pub(super) type Pipelines = BTreeMap<String, Rc<Terraform>>;

#[derive(Clone)]
pub(super) struct ChangeStart {
    pub(super) test_case: Rc<TestCase>,
    pub(super) terraform: Rc<Terraform>,
    pub(super) pipelines: Pipelines,
    pub(super) caveats: Vec<Caveat>,
    /// Why the state is not whole.
    pub(super) gaps: Vec<InconclusiveReason>,
}

impl ChangeStart {
    pub(super) async fn reach(builder: &mut ExperimentBuilder<'_>, change: &TerraformChange) -> Result<Self> {
        let terraform =
            builder.open_terraform(builder.test_case.configuration(change, &builder.setup.recorded_values)).await?;
        let mut pipelines = Pipelines::new();
        for (name, actor) in &builder.test_case.strategy.spec.actors {
            pipelines.extend(open_pipeline(builder, change, actor, &terraform).await?.map(|it| (name.clone(), it)));
        }
        if change.is_rebuilt {
            for rebuilt in pipelines.values().chain([&terraform]) {
                builder.run(PreparationStep::Pruning(rebuilt.clone())).await?;
            }
        }
        if earlier::has(&terraform, SetUpApply::Seed) {
            let history = aws::apply_earlier(builder, &terraform, SetUpApply::Seed).await?;
            let what = "the folder of --seed-from does not apply";
            builder.require_success(&history, what, "it must apply to an empty account")?;
        }
        let mut caveats = supply(builder).await?;
        caveats.extend(reach_earlier_state(builder, &terraform).await?);
        for pipeline in pipelines.values() {
            pipeline.share_earlier_state(&terraform);
        }
        let (test_case, gaps) = (Rc::new(builder.test_case.clone()), earlier::earlier_gaps(&terraform));
        Ok(Self { test_case, terraform, pipelines, caveats, gaps })
    }
}

async fn open_pipeline(
    builder: &mut ExperimentBuilder<'_>,
    change: &TerraformChange,
    actor: &ActorKeys,
    applier: &Terraform,
) -> Result<Option<Rc<Terraform>>> {
    let (own, nothing) =
        (builder.test_case.configuration(change, &RecordedValues::default()), Folder::Files(BTreeMap::new()));
    let (after, goal) = match actor.configuration {
        None => return Ok(None),
        Some(format::AppliedSide::After) => (own.after, own.goal),
        Some(format::AppliedSide::Before) if own.before != nothing => (own.before, Goal::default()),
        Some(format::AppliedSide::Before) => {
            let cause = "a second writer applies the configuration before the change, and there is none";
            return Err(builder.place.error(cause, "give one with --before or --against").into());
        }
    };
    let configuration = WorkspaceSettings { seed: None, before: nothing, after, goal, account: Account::Shared, ..own };
    builder.open_pipeline(configuration, actor, applier).await.map(Some)
}

/// Gives the cluster what the scope presupposes.
async fn supply(builder: &mut ExperimentBuilder<'_>) -> Result<Vec<Caveat>> {
    let Some(scoping) = builder.test_case.scoping.clone() else { return Ok(Vec::new()) };
    let (supplies, mut caveats) = (&scoping.dry.findings.supplies, Vec::new());
    let is_given = |object: &ObjectId| builder.strategy.manifests.iter().any(|(given, _)| given.is_planned_as(object));
    let mut manifests = Vec::new();
    for (object, manifest) in supplies.iter().filter(|(object, _)| !is_given(object)) {
        manifests.push(Manifest { object: manifest.clone(), manager: None, place: Place::file("the set-up") });
        caveats.push(Caveat::Supplied(object.title()));
    }
    // On the store, a resource that needs aws-auth would not fail, and so would never be given one.
    let plan = &scoping.dry.findings.plan;
    if patches_aws_auth_before(plan) && aws_auth(builder).await?.is_null() {
        caveats.push(supply_aws_auth(builder).await?);
    }
    if !manifests.is_empty() {
        builder.add(&manifests).await?;
    }
    Ok(caveats)
}

/// Applies the configuration before the change. If that looks for aws-auth in vain, it is given one.
async fn reach_earlier_state(builder: &mut ExperimentBuilder<'_>, terraform: &Rc<Terraform>) -> Result<Option<Caveat>> {
    let (mut history, mut caveat) = (aws::apply_earlier(builder, terraform, SetUpApply::Before).await?, None);
    let has_looked = history.refusals(404).any(|object| *object == *AWS_AUTH);
    if history.has_errors() && has_looked && aws_auth(builder).await?.is_null() {
        caveat = Some(supply_aws_auth(builder).await?);
        history = aws::apply_earlier(builder, terraform, SetUpApply::Before).await?;
    }
    let help = if terraform.may_reach_several_clusters() {
        "its providers may lead to several clusters, and only one runs here; race each cluster's resources in a configuration of their own"
    } else {
        GIVE_SET_UP
    };
    builder.require_success(&history, EARLIER_APPLY_FAILS, help)?;
    Ok(caveat)
}

pub(super) async fn aws_auth(builder: &mut ExperimentBuilder<'_>) -> Result<Arc<Value>> {
    Ok(builder.setup.apis().read(&Query::Object(AWS_AUTH.clone())).await?)
}

pub(super) async fn supply_aws_auth(builder: &mut ExperimentBuilder<'_>) -> Result<Caveat> {
    let manifest = Manifest { object: AWS_AUTH.manifest(json!({})), manager: None, place: Place::file("the set-up") };
    builder.add(&[manifest]).await?;
    Ok(Caveat::AwsAuthSupplied)
}
