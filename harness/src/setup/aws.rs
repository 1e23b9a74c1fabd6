//! The steps of setting up a test case that uses AWS.

use std::cell::Cell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use applyrace_aws::eks::{ApplierAccess, Eks, EksTiming, access, policy_manifests};
use applyrace_aws::outline::SLEEP;
use applyrace_aws::sts::Principal;
use applyrace_aws::{AccountStage, Aws, PlannedResource, Services, Sleeps};
use applyrace_engine::history::History;
use applyrace_model::providers::{EKS_TOKEN_SOURCE, is_in_aws, is_in_cluster};
use applyrace_model::{InconclusiveReason, Place, ReasonKind, System};
use applyrace_scenarios::Manifest;
use applyrace_terraform::Plan;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::builder::ExperimentBuilder;
use crate::actors::PreparationStep;
use crate::actors::terraform::{Login, SetUpApply, Terraform, Workspace, WorkspaceSettings, earlier};
use crate::environment::ProgramEnvironment;
use crate::error::{Error, Result};

const CLUSTER: &str = "aws_eks_cluster";

/// Does nothing for a workspace with no AWS.
pub(super) async fn open_aws(
    builder: &mut ExperimentBuilder<'_>,
    workspace: &Workspace,
    login: &Login,
    environment: &ProgramEnvironment,
) -> Result<()> {
    let Some(aws) = workspace.sandbox.aws() else { return Ok(()) };
    let change = builder.test_case.change.as_deref();
    let given = change.and_then(|change| change.principal.as_deref());
    let applier = given.map_or_else(|| Principal::applier_in(&aws.account), Principal::new);
    let standing = match given {
        Some(_) => ApplierAccess::Stranger(applier.arn.clone()),
        None if change.is_some_and(|change| change.is_rebuilt) => ApplierAccess::Admin(applier.arn.clone()),
        None => ApplierAccess::Creator(applier.arn.clone()),
    };
    let timing =
        if workspace.sandbox.types().contains(EKS_TOKEN_SOURCE) { EksTiming::Ranges } else { EksTiming::Instant };
    let services = if workspace.needs_emulator { Services::Emulator } else { Services::OnlyIdentity };
    login.open_aws(aws, environment, applier, services)?;
    let eks = Eks::new(
        workspace.sandbox.gate_url().to_owned(),
        BASE64_STANDARD.encode(environment.ca_pem()),
        standing,
        timing,
    );
    let mut entries = access::access_entries(&eks);
    if workspace.sandbox.types().contains("aws_eks_access_policy_association") {
        entries.extend(policy_manifests());
    }
    if workspace.needs_emulator
        && let Some(emulator) = builder.setup.emulator.take(&workspace.sandbox).await?
    {
        let mut account = Aws::new(emulator, eks, builder.strategy.clone());
        let mut planned = builder.test_case.whole_plan.iter().flat_map(|plan| plan.changes());
        if planned.any(|change| change.resource_type == SLEEP && change.is_an_operation()) {
            account.set_sleeps(Sleeps::LeftOut);
        }
        builder.setup.add_api(account);
    }
    let manifest = |object| Manifest { object, manager: None, place: Place::file("the set-up") };
    builder.add(&entries.into_iter().map(manifest).collect::<Vec<_>>()).await
}

/// Lets the account supply what the plan only names.
pub(super) fn expect_in_aws(builder: &mut ExperimentBuilder<'_>, plan: &Plan) {
    let Some(aws) = builder.setup.api::<Aws>() else { return };
    let mut resources = Vec::new();
    for change in plan.changes().iter().filter(|change| is_in_aws(&change.resource_type)) {
        resources.push(PlannedResource {
            resource_type: &change.resource_type,
            after: &change.after,
            is_imported: change.importing,
        });
    }
    aws.expect(&resources);
}

/// With AWS, its plan is looked at first, to know what it names and does not make.
pub(super) async fn apply_earlier(
    builder: &mut ExperimentBuilder<'_>,
    terraform: &Rc<Terraform>,
    which: SetUpApply,
) -> Result<History> {
    enter(builder, if which == SetUpApply::Seed { AccountStage::Seed } else { AccountStage::Before });
    expect_plan_of(builder, terraform, which).await?;
    let history = builder.run(PreparationStep::EarlierApply(terraform.clone(), which)).await;
    enter(builder, AccountStage::Change);
    history
}

/// How long one plain apply of each side takes, with no order controlled.
pub(super) async fn time_plain_applies(
    builder: &mut ExperimentBuilder<'_>,
    configuration: WorkspaceSettings,
) -> Result<Duration> {
    let terraform = builder.open_terraform(configuration).await?;
    let mut total = Duration::ZERO;
    for which in [SetUpApply::Before, SetUpApply::After] {
        expect_plan_of(builder, &terraform, which).await?;
        earlier::forget_preview(&terraform);
        let start = Instant::now();
        let history = builder.run(PreparationStep::EarlierApply(terraform.clone(), which)).await?;
        total += start.elapsed();
        builder.require_success(&history, "a plain apply fails", "mend the configuration")?;
    }
    earlier::earlier_gaps(&terraform)
        .pop()
        .map_or(Ok(total), |gap| Err(Error::NotEmulated { why: gap.to_string(), resource: None }))
}

async fn expect_plan_of(
    builder: &mut ExperimentBuilder<'_>,
    terraform: &Rc<Terraform>,
    which: SetUpApply,
) -> Result<()> {
    if let Some(plan) = preview(builder, terraform, which).await? {
        expect_in_aws(builder, &plan);
    }
    Ok(())
}

fn enter(builder: &mut ExperimentBuilder<'_>, stage: AccountStage) {
    if let Some(aws) = builder.setup.api::<Aws>() {
        aws.stage = stage;
    }
}

async fn preview(
    builder: &mut ExperimentBuilder<'_>,
    terraform: &Rc<Terraform>,
    which: SetUpApply,
) -> Result<Option<Plan>> {
    let plan = Rc::<Cell<_>>::default();
    if builder.setup.serves(System::Aws) && earlier::has(terraform, which) {
        builder.run(PreparationStep::Preview(terraform.clone(), which, plan.clone())).await?;
    }
    Ok(plan.take())
}

/// A replacement that only the emulator's answers call for would be raced as if the user had asked for it.
pub(super) async fn refuse_false_replacements(
    builder: &mut ExperimentBuilder<'_>,
    terraform: &Rc<Terraform>,
    plan: &Plan,
) -> Result<()> {
    let replaced = |plan: &Plan| -> Vec<String> {
        let in_aws = plan.changes().iter().filter(|change| is_in_aws(&change.resource_type));
        let both = in_aws.filter(|change| change.action.destroys() && change.action.creates());
        both.map(|change| change.previous_address.clone().unwrap_or(change.address.clone())).collect()
    };
    let planned = replaced(plan);
    if planned.is_empty() || !builder.setup.serves(System::Aws) {
        return Ok(());
    }
    terraform.store.plan_unchanged(true);
    let anyway = preview(builder, terraform, SetUpApply::Before).await;
    terraform.store.plan_unchanged(false);
    let anyway = anyway?.as_ref().map(replaced).unwrap_or_default();
    planned.iter().find(|address| anyway.contains(address)).map_or(Ok(()), |address| {
        let why = "would be replaced in every plan, as the emulator does not give back what it is told";
        Err(Error::NotEmulated { why: format!("{} {why}", terraform.name(address)), resource: Some(address.clone()) })
    })
}

/// Why the one API server cannot stand for the plan's EKS clusters, if it cannot.
pub(super) fn doubt_about_clusters(plan: &Plan) -> Option<InconclusiveReason> {
    plan.changes().iter().find(|change| is_in_cluster(&change.resource_type))?;
    let why = match plan.changes().iter().filter(|change| change.resource_type == CLUSTER).collect::<Vec<_>>()[..] {
        [one] if one.action.destroys() && one.action.creates() => {
            "the EKS cluster is replaced, and its objects stay here though they would go with it; race its destroy and its first apply apart"
        }
        [] | [_] => return None,
        _ => {
            "there are several EKS clusters, and one API server stands for all; race each in a configuration of its own"
        }
    };
    Some(ReasonKind::SeveralClusters.because(why))
}
