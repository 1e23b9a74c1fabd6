//! Keeps a change from being blamed for what our own stand-ins get wrong. A type that the emulator cannot handle goes
//! on the store, and the change is raced again.

use applyrace_engine::explore::{EarlyStop, Options, Search};
use applyrace_engine::history::{ErrorClass, FailedOperation};
use applyrace_model::providers::is_in_aws;
use applyrace_model::{InconclusiveReason, MissingSetting, ReasonKind, Verdict};
use applyrace_reports::{Backend, Row};
use applyrace_terraform::dry::{StoreInsight, VerdictBlocker};
use applyrace_terraform::{Action, Change, Claim, Side, address, object};

use super::Harness;
use super::scoping::{Race, RaceControls};
use crate::actors::terraform::{Fallbacks, Scoping};
use crate::error::Error;
use crate::fix::Evidence;
use crate::setup::TestCase;

/// Each puts at least one more type on the store.
const MAX_RACES: usize = 6;

/// Whose fault an error is that comes in every order.
enum Blame {
    OfTheChange,
    OfTheEmulator,
    /// The fault may be the change's or the emulator's, for this reason.
    Unknown(InconclusiveReason),
}

impl Fallbacks {
    /// If it has not helped to model a type's operations, none of its resources is emulated. False if neither is new.
    fn add(&mut self, resource: &str, earlier: &Self, is_an_operation: bool) -> bool {
        let kind = address::resource_type(resource);
        let list = if is_an_operation && !earlier.modelled.contains(&kind) {
            &mut self.modelled
        } else {
            &mut self.never_emulated
        };
        is_in_aws(&kind) && list.insert(kind)
    }
}

/// Takes a failure back.
pub(super) fn void(race: &mut Race, reason: InconclusiveReason) {
    let Row { raced, caveats, caveat_codes, trials, searched, orders, seconds, .. } = race.judgement.row.clone();
    race.judgement.row =
        Row { raced, caveats, caveat_codes, trials, searched, orders, seconds, ..race.test_case.row() }
            .with_reason(reason);
    race.judgement.schedule = None;
}

pub(super) async fn race_once(harness: &mut Harness, test_case: TestCase, watch: &mut RaceControls<'_, '_>) -> Race {
    let (judgement, evidence) =
        Box::pin(harness.race(&test_case, watch.options, watch.on_progress, watch.interrupt.as_mut())).await;
    let mut race = Race { test_case, judgement, evidence };
    // A failure of our own making decides nothing, so the orders that were left for its sake have to be tried.
    let own = race.test_case.scoping.as_ref().and_then(|it| own_cause(&race, it).or_else(|| slip_of_the_store(&race)));
    if own.is_some() && race.judgement.row.has_untried_orders() {
        let options = Options { early_stop: EarlyStop::Never, ..watch.options.clone() };
        (race.judgement, race.evidence) =
            Box::pin(harness.race(&race.test_case, &options, watch.on_progress, watch.interrupt.as_mut())).await;
    }
    race
}

pub(super) async fn race_past_gaps(
    harness: &mut Harness,
    test_case: TestCase,
    watch: &mut RaceControls<'_, '_>,
) -> Race {
    let mut race = race_once(harness, test_case, watch).await;
    for round in 1..=MAX_RACES {
        let Some(scoping) = race.test_case.scoping.clone() else { break };
        let mut fallbacks = scoping.fallbacks.clone();
        let is_an_operation = |address: &str| scoping.members().any(|it| it.address == address && it.is_an_operation());
        let mut has_gaps = false;
        if let Some(Error::NotEmulated { resource: Some(resource), .. }) = &race.judgement.error {
            has_gaps = fallbacks.add(resource, &scoping.fallbacks, false);
        } else if race.judgement.row.verdict == Verdict::Inconclusive {
            for resource in &race.evidence.gaps {
                has_gaps |= fallbacks.add(resource, &scoping.fallbacks, is_an_operation(resource));
            }
        } else if let Some(why) = own_cause(&race, &scoping).or_else(|| slip_of_the_store(&race)) {
            void(&mut race, harness.setup.redactor.clean_reason(&why));
        } else if race.judgement.row.verdict == Verdict::Fails {
            for failed in race.evidence.errors.clone() {
                match fault(harness, &failed, &race, &scoping, watch).await {
                    Blame::OfTheChange => {}
                    Blame::OfTheEmulator => {
                        has_gaps |= fallbacks.add(&failed.operation, &scoping.fallbacks, true);
                        void(
                            &mut race,
                            harness.setup.redactor.clean_reason(&crate::actors::terraform::gaps::reason(&failed)),
                        );
                    }
                    Blame::Unknown(why) => void(&mut race, harness.setup.redactor.clean_reason(&why)),
                }
            }
            for resource in race.evidence.unsettled.clone() {
                if never_settles(harness, &resource, &race.test_case, &scoping, watch).await {
                    has_gaps |= fallbacks.add(&resource, &scoping.fallbacks, true);
                    let why = ReasonKind::EmulatorGap
                        .because(format!("{resource} was not judged: the emulator does not give back what it is told"));
                    void(&mut race, harness.setup.redactor.clean_reason(&why));
                }
            }
        }
        if !has_gaps || round == MAX_RACES || watch.interrupt.is_terminated() {
            break;
        }
        tracing::info!(why = race.judgement.row.reason, "racing again, with more on the store");
        race = race_once(harness, race.test_case.with_scoping(Scoping { fallbacks, ..scoping }), watch).await;
    }
    race
}

async fn fault(
    harness: &mut Harness,
    failed: &FailedOperation,
    Race { test_case, evidence, judgement }: &Race,
    scoping: &Scoping,
    watch: &mut RaceControls<'_, '_>,
) -> Blame {
    let (findings, resource, said) = (&scoping.dry.findings, &failed.operation, failed.failure.to_string());
    let Some(change) = scoping.members().find(|change| change.address == *resource) else {
        // An expression fails at a place in a file. A cycle has no place, and no value can cause one.
        if scoping.dry.has_placeholders && failed.class != ErrorClass::Cycle && !resource.contains("data.") {
            return Blame::Unknown(ReasonKind::Placeholder.because(format!(
                "the apply fails outside any resource, perhaps because of a placeholder; give the real values with --var-file: {failed}"
            )).settled_by([MissingSetting::Variables]));
        }
        return Blame::OfTheChange;
    };
    // Some providers can only tell with a server that an update is a replacement.
    let mut raced = evidence.plan.iter().flat_map(|saved| saved.plan.changes());
    let has_hazard =
        findings.hazards.iter().any(|it| it.parties.contains(resource) && it.insight != StoreInsight::LacksAwsRules)
            || raced.any(|it| it.address == *resource && it.action == Action::CreateThenDelete);
    let first_line = said.lines().next().unwrap_or_default();
    let suspicion = if failed.class == ErrorClass::OwnRule {
        return Blame::OfTheChange;
    } else if is_in_aws(&change.resource_type) {
        match failed.class {
            ErrorClass::Clash | ErrorClass::Absence if meets_one_on_the_store(resource, scoping, &judgement.row) => {
                Blame::OfTheEmulator
            }
            ErrorClass::Clash | ErrorClass::Absence if has_hazard => return Blame::OfTheChange,
            ErrorClass::Clash => Blame::Unknown(ReasonKind::EmulatorGap.because(format!(
                "{resource} fails by itself, and the emulator may be wrong to refuse it: {first_line}"
            ))),
            _ => Blame::OfTheEmulator,
        }
    } else if has_hazard && matches!(failed.class, ErrorClass::Clash | ErrorClass::Absence)
        || failed.class == ErrorClass::Clash && is_in_the_set_up(change, test_case)
    {
        return Blame::OfTheChange;
    } else if let Some(placeholder) = findings.guessed.get(resource) {
        Blame::Unknown(ReasonKind::Placeholder.because(format!(
            "{resource} fails by itself, perhaps because of the placeholder for {placeholder}; give the real value with --var-file or --setup: {first_line}"
        )).settled_by([placeholder.strip_prefix("var.").map_or(MissingSetting::Setup, |name| MissingSetting::Variable(name.to_owned()))]))
    } else if harness.setup.has_fallen_back_in_cluster() {
        Blame::Unknown(ReasonKind::MissingPrerequisite.because(format!(
            "{resource} fails by itself, perhaps because a part of the earlier configuration could not be set up; give what that presupposes with --setup: {first_line}"
        )).settled_by([MissingSetting::Setup]))
    } else {
        return Blame::OfTheChange;
    };
    let alone = race_alone(harness, resource, test_case, scoping, watch).await;
    let has_passed = alone.is_some_and(|it| it.errors.iter().all(|failed| failed.operation != *resource));
    if has_passed { Blame::OfTheChange } else { suspicion }
}

/// Whether an emulated resource's order matters beside an AWS resource that is on the store. The emulator sees neither the
/// create nor the destroy of that one.
fn meets_one_on_the_store(resource: &String, scoping: &Scoping, row: &Row) -> bool {
    let operations = row.raced.iter().flat_map(|raced| &raced.operations);
    let stored: Vec<&String> = operations
        .filter(|it| it.backend == Backend::Modelled && is_in_aws(&address::resource_type(&it.address)))
        .map(|it| &it.address)
        .collect();
    let mut hazards = scoping.dry.findings.hazards.iter().filter(|it| it.parties.contains(resource));
    !stored.contains(&resource) && hazards.any(|it| it.parties.iter().any(|party| stored.contains(&party)))
}

/// Whether the user has said that the object which a resource creates is there already. No placeholder has its name.
fn is_in_the_set_up(change: &Change, test_case: &TestCase) -> bool {
    let is_given = |claim: &Claim| {
        let mut given = test_case.strategy.manifests.iter().map(|manifest| &manifest.object);
        given.any(|it| it["kind"] == claim.object.kind.name && it["metadata"]["name"] == claim.object.name())
    };
    change.action == Action::Create && object::claims(change, Side::After).iter().any(is_given)
}

/// Whether an AWS resource differs from its configuration after an apply in which nothing else has written to it.
async fn never_settles(
    harness: &mut Harness,
    resource: &str,
    test_case: &TestCase,
    scoping: &Scoping,
    watch: &mut RaceControls<'_, '_>,
) -> bool {
    // Under `create_before_destroy`, the destroy of the old object can really take the new one with it.
    let is_written_last = |change: &Change| change.action.writes() && change.action != Action::CreateThenDelete;
    let mut changes = scoping.members().filter(|change| change.address == resource);
    if !changes.any(|change| is_in_aws(&change.resource_type) && is_written_last(change)) {
        return false;
    }
    race_alone(harness, resource, test_case, scoping, watch)
        .await
        .is_none_or(|alone| alone.unsettled.contains(resource))
}

/// Applies one resource with only its dependencies. `None` if the race was already that, or if this one tells nothing.
async fn race_alone(
    harness: &mut Harness,
    resource: &str,
    test_case: &TestCase,
    scoping: &Scoping,
    watch: &mut RaceControls<'_, '_>,
) -> Option<Evidence> {
    if scoping.members().filter(|change| change.is_an_operation()).count() == 1 {
        return None;
    }
    let options = Options { search: Search::Random, trials: Some(1), seed: watch.options.seed, ..Options::default() };
    let alone = test_case.with_scoping(Scoping { alone: vec![resource.to_owned()], ..scoping.clone() });
    let (judgement, evidence) =
        Box::pin(harness.race(&alone, &options, watch.on_progress, watch.interrupt.as_mut())).await;
    // A race that was cut short has no errors either, which must not count as a pass.
    let has_ended = judgement.error.is_none() && judgement.row.trials > 0 && !watch.interrupt.is_terminated();
    (has_ended && !evidence.gaps.contains(resource)).then_some(evidence)
}

/// Why something that the dry pass has assumed may be the cause of a failure.
fn own_cause(race: &Race, scoping: &Scoping) -> Option<InconclusiveReason> {
    let culprits = &race.evidence.culprits;
    let is_the_cause = |doubt: &&VerdictBlocker| {
        // An operation that the real plan lacks can make another one fail.
        let is_unreal = doubt.reason.codes().any(|code| code == ReasonKind::PlanDiffers.code());
        let suspects = if culprits.failed.is_empty() || is_unreal { &culprits.all } else { &culprits.failed };
        // Where only the next plan is wrong, no operation is named as the culprit.
        if suspects.is_empty() {
            return race.evidence.unsettled.iter().any(|resource| doubt.may_fail.contains(resource));
        }
        suspects.iter().any(|culprit| doubt.may_fail.contains(culprit))
    };
    scoping.dry.findings.doubts.iter().find(is_the_cause).map(|doubt| doubt.reason.clone())
}

/// The tool holds the two plans of a resource to each other. For one that is modelled, those are the store's.
fn slip_of_the_store(race: &Race) -> Option<InconclusiveReason> {
    let operations = &race.judgement.row.raced.as_ref()?.operations;
    for failed in &race.evidence.errors {
        if let ErrorClass::Inconsistent(address) = &failed.class
            && operations.iter().any(|it| it.backend == Backend::Modelled && it.address == *address)
        {
            return Some(ReasonKind::NoServer.because(format!(
                "{address} was not judged, as no server here can take it; `applyrace check` reads a real plan"
            )));
        }
    }
    None
}
