//! The experiment of a user's own Terraform change, and what must hold for an order of it to be right.

use std::rc::Rc;
use std::sync::Arc;

use applyrace_model::known::AWS_AUTH;
use applyrace_model::{Caveat, Place};
use applyrace_scenarios::Manifest;
use serde_json::{Value, json};

use super::access::{access_invariants, has_unknown_mappings, presupposes_aws_auth};
use super::builder::{Builder, EARLIER_APPLY_FAILS, GIVE_SET_UP};
use super::cloud::doubt_about_clusters;
use super::reuse::may_reuse_what_it_deletes;
use super::{Change, Prepared, Subject};
use crate::actors::Work;
use crate::actors::relay::Answers;
use crate::actors::terraform::{Configuration, Earlier, NextPlan, Replanning, Terraform};
use crate::api::Query;
use crate::checkers::Checker;
use crate::checkers::data_loss::DataLoss;
use crate::checkers::declared_fields::DeclaredFields;
use crate::checkers::emulation::{Authorship, Emulation};
use crate::checkers::end_state::EndObjects;
use crate::checkers::invariant::Invariant;
use crate::checkers::kept_objects::KeptObjects;
use crate::checkers::next_plan::NextPlanIsEmpty;
use crate::checkers::one_cluster::OneCluster;
use crate::checkers::release_objects::ReleaseObjects;
use crate::checkers::time_outs::TimeOuts;
use crate::error::{Error, Result};
use crate::gate::inbox::Scheduling;
use crate::history::Note;

pub(super) fn configuration(change: &Change, subject: &Subject, answers: &Answers) -> Configuration {
    let Change { tool, seed, before, after, destroy, inputs, names, .. } = change.clone();
    let (providers, answers) = (subject.providers, answers.clone());
    Configuration { tool, seed, before, after, providers, answers, is_destroy: destroy, inputs, names }
}

pub(super) async fn prepare(mut builder: Builder<'_>, change: &Change) -> Result<Prepared> {
    builder.place = Place::file(&builder.subject.engine.to_string());
    let Change { mut caveats, doubt, .. } = change.clone();
    let terraform = builder.open_terraform(configuration(change, builder.subject, &builder.setup.answers)).await?;
    if change.is_rebuilt {
        builder.run(Work::Pruning(terraform.clone())).await?;
    }
    if terraform.has(Earlier::Seed) {
        let history = builder.apply_earlier(&terraform, Earlier::Seed).await?;
        builder.require_success(
            &history,
            "the folder of --seed-from does not apply",
            "it must apply to an empty account",
        )?;
    }
    caveats.extend(reach_earlier_state(&mut builder, &terraform).await?);
    builder.make_first_plan(&terraform).await?;
    let first = terraform.first_plan().ok_or_else(|| Error::Program("the tool made no plan".to_owned()))?;
    let plan = &first.plan;
    builder.refuse_false_replacements(&terraform, plan).await?;

    if presupposes_aws_auth(plan) && aws_auth(&mut builder).await?.is_null() {
        caveats.push(supply_aws_auth(&mut builder).await?);
    }
    caveats.extend(has_unknown_mappings(plan).then_some(Caveat::AwsAuthUnknown));
    let is_idle = doubt.is_none() && plan.changes().iter().all(|change| change.phases().next().is_none());
    caveats.extend(is_idle.then_some(Caveat::NothingToApply));
    if !may_reuse_what_it_deletes(plan) {
        builder.deletions = Scheduling::Immediate;
    }

    let mut experiment = builder.experiment(Some(&terraform));
    experiment.budget.is_total = true;
    experiment.notes.extend(caveats.into_iter().map(Note::Caveat).chain(doubt.map(Note::Doubt)));
    for (name, invariant) in access_invariants(&*aws_auth(&mut builder).await?, plan).map_err(Error::Program)? {
        experiment.checkers.push(Box::new(Invariant::new(&name, &invariant, &builder.strategy, &builder.setup.apis())));
    }
    let next_plan = NextPlan::default();
    experiment.actors.push(Box::new(Replanning::new(terraform.clone(), next_plan.clone())));
    if builder.setup.aws.is_some() {
        let authorship = if change.is_rebuilt { Authorship::Rebuilt } else { Authorship::User };
        experiment.checkers.push(Box::new(Emulation { next_plan: next_plan.clone(), authorship }));
        experiment
            .notes
            .extend(terraform.earlier_gaps().into_iter().chain(doubt_about_clusters(plan)).map(Note::Doubt));
        experiment.budget.tries_reverse = true;
    }
    let clusters = terraform.clusters(plan);
    if !clusters.is_empty() {
        experiment.checkers.push(Box::new(OneCluster::new(plan, clusters)));
    }
    experiment.checkers.extend([
        Box::new(TimeOuts) as Box<dyn Checker>,
        Box::new(NextPlanIsEmpty(next_plan.clone())),
        Box::new(DeclaredFields::new(plan, |address| terraform.name(address), next_plan.clone())),
        Box::new(ReleaseObjects),
        Box::new(KeptObjects::new(plan)),
        Box::new(DataLoss::new(plan)),
        Box::new(EndObjects(next_plan)),
    ]);
    builder.set_control(&mut experiment, &terraform);
    Ok(Prepared { experiment, terraform: Some(terraform) })
}

/// Applies the configuration before the change. If that looks for aws-auth in vain, it is given one.
async fn reach_earlier_state(builder: &mut Builder<'_>, terraform: &Rc<Terraform>) -> Result<Option<Caveat>> {
    let (mut history, mut caveat) = (builder.apply_earlier(terraform, Earlier::Before).await?, None);
    let has_looked = history.refusals(404).any(|object| *object == *AWS_AUTH);
    if history.has_errors() && has_looked && aws_auth(builder).await?.is_null() {
        caveat = Some(supply_aws_auth(builder).await?);
        history = builder.apply_earlier(terraform, Earlier::Before).await?;
    }
    let help = match terraform.may_reach_several_clusters() {
        true => {
            "its providers may lead to several clusters, and only one runs here; race each cluster's resources in a configuration of their own"
        }
        false => GIVE_SET_UP,
    };
    builder.require_success(&history, EARLIER_APPLY_FAILS, help)?;
    Ok(caveat)
}

async fn aws_auth(builder: &mut Builder<'_>) -> Result<Arc<Value>> {
    builder.setup.apis().read(&Query::Object(AWS_AUTH.clone())).await
}

async fn supply_aws_auth(builder: &mut Builder<'_>) -> Result<Caveat> {
    let manifest = Manifest { object: AWS_AUTH.manifest(json!({})), manager: None, place: Place::file("the set-up") };
    builder.add(&[manifest]).await?;
    Ok(Caveat::AwsAuthSupplied)
}
