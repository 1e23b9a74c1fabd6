//! The experiment of a user's own Terraform change, and what must hold for an order of it to be right.

use std::collections::HashSet;

use applyrace_engine::api::{Query, StoredObject};
use applyrace_engine::checker::Checker;
use applyrace_engine::gate::inbox::Scheduling;
use applyrace_engine::history::Note;
use applyrace_kubernetes::checkers::data_loss::DataLoss;
use applyrace_kubernetes::checkers::kept_objects::KeptObjects;
use applyrace_kubernetes::checkers::outages::ObjectOutages;
use applyrace_kubernetes::checkers::release_objects::ReleaseObjects;
use applyrace_kubernetes::checkers::rollouts::Rollouts;
use applyrace_kubernetes::scenario_parts;
use applyrace_model::known::{ACCESS_ENTRY, VOLUME, VOLUME_CLAIM};
use applyrace_model::{Caveat, InconclusiveReason, ObjectId, Place, System, did_you_mean};
use applyrace_terraform::check::{self, Severity};
use applyrace_terraform::dry::DryPassFindings;
use applyrace_terraform::fix::FixObstacle;
use applyrace_terraform::{Extent, Plan, Side, address, object};

use super::access::{access_invariants, has_unknown_mappings, presupposes_aws_auth};
use super::aws::{self, doubt_about_clusters};
use super::backends::Backends;
use super::builder::ExperimentBuilder;
use super::lockouts::lockout_invariants;
use super::reuse::may_reuse_what_it_deletes;
use super::start::{ChangeStart, aws_auth, supply_aws_auth};
use super::store::doubt_about_modelled_clusters;
use super::{Amendment, Prepared, TerraformChange};
use crate::actors::terraform::{NextPlan, Replanning, Scoping, scoping};
use crate::checkers::declared_fields::DeclaredFields;
use crate::checkers::emulation::{Authorship, Emulation};
use crate::checkers::end_state::EndObjects;
use crate::checkers::next_plan::NextPlanIsEmpty;
use crate::checkers::one_cluster::OneCluster;
use crate::checkers::outages::ResourceOutages;
use crate::checkers::time_outs::TimeOuts;
use crate::error::{Error, Result};

/// Enough for the strategies' costs to be compared.
const COST_SAMPLES: u64 = 3;

pub(super) async fn prepare(
    mut builder: ExperimentBuilder<'_>,
    change: &TerraformChange,
    mut start: ChangeStart,
) -> Result<Prepared> {
    builder.setup.start = Some(start.clone());
    let (terraform, scoping) = (start.terraform.clone(), builder.test_case.scoping.as_ref());
    scoping::rescope(&terraform, scoping);
    let unwritable = |obstacle: FixObstacle| builder.place.error(obstacle.to_string(), "make the edit by hand");
    let undo = terraform.edit(&builder.test_case.amendment.edits).map_err(unwritable)?;
    builder.make_first_plan(&terraform).await?;
    let first = terraform.first_plan().ok_or_else(|| Error::Program("the tool made no plan".to_owned()))?;
    let plan = &first.plan;
    check_addresses(change, plan)?;
    if let Some(scoping) = scoping
        && builder.test_case.amendment == Amendment::default()
    {
        check_scope(scoping, plan)?;
    }
    aws::refuse_false_replacements(&mut builder, &terraform, plan).await?;

    if presupposes_aws_auth(plan) && aws_auth(&mut builder).await?.is_null() {
        start.caveats.push(supply_aws_auth(&mut builder).await?);
        builder.setup.start = Some(start.clone());
    }
    let mut caveats = [change.caveats.clone(), start.caveats].concat();
    caveats.extend(has_unknown_mappings(plan).then_some(Caveat::AwsAuthUnknown));
    let backends = Backends::of(&terraform, scoping, plan);
    caveats.extend(scoping.iter().flat_map(|it| it.dry.findings.caveats.clone()).chain(backends.caveat()));
    let known = scoping.map_or(terraform.doubts(), |scoping| &scoping.dry.doubts);
    let doubt = InconclusiveReason::all_of(change.doubt.iter().chain(known).chain(&backends.doubts()));
    let raced = Some(backends.raced());
    let is_idle = doubt.is_none() && plan.changes().iter().all(|change| change.phases().next().is_none());
    caveats.extend(is_idle.then_some(Caveat::NothingToApply));
    if !may_reuse_what_it_deletes(plan) {
        builder.deletions = Scheduling::Immediate;
    }

    builder.changing = backends.changing_prerequisites(builder.test_case.whole_plan.as_deref());

    let mut experiment = builder.experiment(Some(&terraform), &start.pipelines);
    experiment.budget.is_total = true;
    experiment.suspects = suspects(plan, |address| terraform.name(address));
    experiment.may_lose_data = builder.setup.kubernetes.iter().flat_map(|it| it.set_up_objects()).any(holds_data);
    if !builder.strategy.spec.summary.is_empty() {
        experiment.budget.cross_checks = COST_SAMPLES;
    }
    experiment.notes.extend(caveats.into_iter().map(Note::Caveat).chain(doubt.map(Note::Doubt)));

    let (map, redactor) = (aws_auth(&mut builder).await?, builder.setup.redactor.clone());
    let entries = builder.setup.apis().read(&Query::Object(ObjectId::all(&ACCESS_ENTRY, None))).await?;
    if builder.setup.serves(System::Aws) {
        for invariant in lockout_invariants(&map, &entries, plan, &builder.setup.apis(), &redactor) {
            experiment.checkers.push(Box::new(invariant));
        }
    }
    for (name, invariant) in access_invariants(&map, plan).map_err(Error::Program)? {
        experiment.checkers.push(Box::new(scenario_parts::invariant(
            &name,
            &invariant,
            &builder.strategy,
            &builder.setup.apis(),
        )));
    }
    let next_plan = NextPlan::default();
    experiment.actors.push(Box::new(Replanning::new(terraform.clone(), next_plan.clone(), builder.setup.systems())));
    if builder.setup.serves(System::Aws) {
        let authorship = if change.is_rebuilt { Authorship::Rebuilt } else { Authorship::User };
        let twins = scoping.map(|it| it.dry.findings.recreated.clone()).unwrap_or_default();
        experiment.checkers.push(Box::new(Emulation { next_plan: next_plan.clone(), authorship, twins }));
        experiment.notes.extend(start.gaps.into_iter().chain(doubt_about_clusters(plan)).map(Note::Doubt));
        experiment.budget.tries_reverse = true;
    }
    experiment
        .notes
        .extend(doubt_about_modelled_clusters(plan, scoping.map(|it| &it.dry.findings.plan)).map(Note::Doubt));
    let clusters = terraform.clusters(plan);
    if !clusters.is_empty() {
        experiment.checkers.push(Box::new(OneCluster::new(plan, clusters)));
    }
    let (outages, handover_order) = ResourceOutages::of(builder.test_case.whole_plan.as_deref().unwrap_or(plan));
    experiment.filters.insert(0, Box::new(handover_order));
    experiment.checkers.extend([
        Box::new(TimeOuts) as Box<dyn Checker>,
        Box::new(NextPlanIsEmpty(next_plan.clone())),
        Box::new(DeclaredFields::new(plan, |address| terraform.name(address), next_plan.clone())),
        Box::new(ReleaseObjects),
        Box::new(KeptObjects { managed: managed_objects(plan), replaced: replaced_objects(plan) }),
        Box::new(DataLoss { replaced: replaced_objects(plan) }),
        Box::new(Rollouts { changing: builder.changing.clone() }),
        Box::new(ObjectOutages),
        Box::new(outages),
        Box::new(EndObjects(next_plan)),
    ]);
    // This reads what each checker `combines`, so it comes after the last of them.
    builder.allow_groups(&mut experiment, &terraform);
    // Groups share the budget of faults, and another pipeline's plan does not say which resource reads what.
    if !builder.strategy.spec.faults.is_empty() || !start.pipelines.is_empty() {
        experiment.independence = None;
    }
    Ok(Prepared { experiment, terraform: Some(terraform), raced, _undo: Some(undo) })
}

/// The resources of each race that `check` finds in the plan, under the addresses that `name` gives them.
fn suspects(plan: &Plan, name: impl Fn(&str) -> String) -> Vec<Vec<String>> {
    let findings = check::check(plan, None).map(|report| report.findings).unwrap_or_default();
    let errors = findings.iter().filter(|finding| finding.severity == Severity::Error);
    errors.map(|finding| finding.parties.iter().map(|party| name(&party.address)).collect()).collect()
}

fn holds_data((object, _): StoredObject) -> bool {
    object.is(&VOLUME_CLAIM) || object.is(&VOLUME)
}

/// The objects of the resources that the plan replaces, whether or not they keep their names.
fn replaced_objects(plan: &Plan) -> Vec<ObjectId> {
    let changes = plan.changes().iter().filter(|change| change.action.destroys() && change.action.creates());
    let claims = changes.flat_map(|change| object::claims(change, Side::Before));
    claims.filter(|claim| claim.extent == Extent::Whole).map(|claim| claim.object).collect()
}

/// The objects that a resource holds whole, before the change or after it.
fn managed_objects(plan: &Plan) -> Vec<ObjectId> {
    let held = plan.changes().iter().filter(|change| change.action.destroys() || change.action.survives());
    let claims = held.flat_map(|change| [Side::Before, Side::After].map(|side| object::claims(change, side))).flatten();
    claims.filter(|claim| claim.extent == Extent::Whole).map(|claim| claim.object).collect()
}

/// The scope was worked out from made-up values. If the real ones lead to other instances, it may be too narrow.
fn check_scope(scoping: &Scoping, plan: &Plan) -> Result<()> {
    let DryPassFindings { plan: dry, scope, .. } = &scoping.dry.findings;
    if scope.targets.is_none() || !scoping.alone.is_empty() {
        return Ok(());
    }
    let members: HashSet<&String> = scoping.members().map(|change| &change.address).collect();
    let left_out: HashSet<&String> =
        dry.changes().iter().map(|change| &change.address).filter(|it| !members.contains(it)).collect();
    let blocks: HashSet<String> = plan.changes().iter().map(|change| change.block()).collect();
    let extra = plan.changes().iter().find(|change| change.is_an_operation() && left_out.contains(&change.address));
    let missing = scoping.members().find(|change| change.is_an_operation() && !blocks.contains(&change.block()));
    extra.or(missing).map_or(Ok(()), |change| Err(Error::OutOfScope(change.address.clone())))
}

/// The tool only warns of an address that it does not have, and an empty plan survives.
fn check_addresses(change: &TerraformChange, plan: &Plan) -> Result<()> {
    let addresses = || plan.all().map(|change| &change.address);
    let refuse = |flag: &str, address: &str, cause: &str| {
        Err(Place::file(flag).error(format!("{cause} {address}"), did_you_mean(address, addresses())).into())
    };
    let is_made = |address: &&String| plan.changes().iter().any(|it| it.address == **address && it.action.creates());
    if let Some(address) = change.replace.iter().find(|address| !is_made(address)) {
        return refuse("--replace", address, "the plan does not replace");
    }
    let is_planned = |target: &&String| {
        let is_within = |address: &String| {
            let starts_so =
                |it: &str| it.strip_prefix(*target).is_some_and(|it| it.is_empty() || it.starts_with(['.', '[']));
            starts_so(address) || starts_so(&address::block(address))
        };
        let mut planned = plan.changes().iter().flat_map(|it| it.previous_address.iter().chain([&it.address]));
        planned.any(is_within)
            || plan.configuration().resource(&address::block(target)).is_some_and(|_| target.contains("data."))
    };
    match change.targets.iter().find(|target| !is_planned(target)) {
        Some(target) => refuse("--target", target, "the plan has nothing at"),
        None => Ok(()),
    }
}
