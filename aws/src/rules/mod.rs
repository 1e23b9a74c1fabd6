//! What AWS refuses and the emulator accepts. Each kind of rule is one module, and its rows are in `tables/`.

mod coverage;
mod grants;
mod in_use;
mod leftovers;
mod made;
mod needs;
mod principals;
pub(crate) mod progress;
mod row;
mod scarce;
mod service_roles;
pub(crate) mod slow;
pub(crate) mod spreading;
mod states;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use applyrace_engine::api::{Call, OpenDuration, PickedDuration};
use applyrace_engine::error::Result;
use applyrace_engine::search::{AccessMode, Footprint};
use applyrace_model::{InconclusiveReason, Time};
use serde::Deserialize;

use self::leftovers::Leftover;
pub(crate) use self::leftovers::Leftovers;
use self::progress::{ApplyProgress, ResourceVersion, Viewpoint};
pub(crate) use self::row::with_cause;
use self::spreading::{FreshWrite, LONGEST_SPREAD, Retries};
use crate::action::{ActionEffect, AwsAction};
use crate::emulator::Emulator;
use crate::errors::Refused;
use crate::ledger::Ledger;
use crate::outline::ApplyOperation;
use crate::roles::Roles;
use crate::terms::{AccountRegion, AccountStage, Outwaited, Resumed, Sleeps};

const FILES: [&str; 8] = [
    include_str!("tables/coverage.yaml"),
    include_str!("tables/made.yaml"),
    include_str!("tables/needs.yaml"),
    include_str!("tables/principals.yaml"),
    include_str!("tables/scarce.yaml"),
    include_str!("tables/service_roles.yaml"),
    include_str!("tables/slow.yaml"),
    include_str!("tables/states.yaml"),
];

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleTables {
    coverage: Vec<coverage::CoverageRow>,
    defaults: Vec<made::DefaultsRow>,
    made: Vec<made::MadeRow>,
    taken: BTreeMap<String, made::TakenRow>,
    needs: Vec<needs::NeedRow>,
    principals: Vec<principals::PrincipalRow>,
    scarce: Vec<scarce::ScarceValueRow>,
    service_roles: Vec<service_roles::ServiceRoleRow>,
    slow: Vec<String>,
    states: Vec<states::StateRow>,
}

/// A test reads the files, so they never fail to parse here.
fn tables() -> &'static RuleTables {
    static TABLES: LazyLock<RuleTables> = LazyLock::new(|| serde_saphyr::from_str(&FILES.concat()).unwrap_or_default());
    &TABLES
}

/// The parts of the account that the rules consult.
pub(crate) struct AccountParts<'a> {
    pub(crate) place: &'a AccountRegion,
    pub(crate) roles: &'a mut Roles,
    pub(crate) ledger: &'a Ledger,
    pub(crate) emulator: &'a mut Emulator,
}

/// What a rule has against a call.
enum Objection {
    Refusal(Refused),
    /// The call is refused if a write has not spread yet.
    TooSoon(FreshWrite),
    /// The call goes ahead, and the trial cannot vouch for it.
    Doubt(InconclusiveReason),
    /// The call goes ahead, and leaves something behind.
    Leftover(Leftover),
}

/// What the rules make of one call.
#[derive(Default)]
struct Assessment {
    /// Whether the call is for the end of a slow operation.
    is_resumed: bool,
    objections: Vec<Objection>,
    /// What the objections depend on, and what the call changes for others.
    footprint: Footprint,
}

impl Assessment {
    /// Takes note that the answer depends on whether this version of a resource is there.
    fn depend_on(&mut self, view: Viewpoint<'_>, version: &ResourceVersion<'_>) {
        if let Some(operation) = version.operation {
            self.footprint.merge(&view.outline().progress_of(operation, AccessMode::Read));
        }
    }
}

/// All that the rules keep of a trial.
#[derive(Clone, Default)]
pub(crate) struct AwsRules {
    pub(crate) progress: ApplyProgress,
    given_roles: service_roles::GivenRoles,
    made: made::MadeObjects,
    scarce: scarce::ScarceValues,
    /// How long a write to IAM takes to spread in this trial, once the search has picked that.
    spread: Option<Time>,
    pub(crate) doubts: BTreeSet<InconclusiveReason>,
    pub(crate) leftovers: Leftovers,
    pub(crate) sleeps: Sleeps,
}

impl AwsRules {
    async fn assess(&self, call: &Call, action: &AwsAction, account: &mut AccountParts<'_>) -> Result<Assessment> {
        let is_resumed = call.request.extensions().get::<Resumed>().is_some();
        let mut assessment = Assessment { is_resumed, ..Assessment::default() };
        self.scarce.assess(action, ApplyOperation::of(&call.request), &mut assessment);
        let Some(caller) = ApplyOperation::of(&call.request) else { return Ok(assessment) };
        let view = Viewpoint { caller, progress: &self.progress };
        if progress::shows_progress(caller, action) {
            assessment.footprint.merge(&caller.outline.progress_of(caller.key, AccessMode::Part));
        }
        if !is_resumed {
            service_roles::assess_caller(view, action, account, &mut assessment).await?;
            in_use::assess(view, action, &mut assessment);
            coverage::assess(view, action, &mut assessment);
            principals::assess(view, action, &mut assessment);
            needs::assess(view, action, account.ledger, &mut assessment);
        }
        self.made.assess(view, action, account, &mut assessment).await?;
        service_roles::assess(view, action, &self.given_roles, account, &mut assessment).await?;
        Ok(assessment)
    }

    pub(crate) async fn footprint(
        &self,
        call: &Call,
        action: &AwsAction,
        account: &mut AccountParts<'_>,
    ) -> Result<Footprint> {
        let mut footprint = self.assess(call, action, account).await?.footprint;
        footprint.merge(&states::footprint(action, &call.request));
        Ok(footprint)
    }

    /// The delay of IAM, if this is the trial's first call whose answer depends on it.
    pub(crate) async fn open_duration(
        &self,
        call: &Call,
        action: &AwsAction,
        account: &mut AccountParts<'_>,
    ) -> Result<Option<OpenDuration>> {
        if self.spread.is_some() || self.sleeps == Sleeps::LeftOut {
            return Ok(None);
        }
        let is_open =
            |it: &Objection| matches!(it, Objection::TooSoon(FreshWrite { retries: Retries::NotRetried, .. }));
        Ok(self.assess(call, action, account).await?.objections.iter().any(is_open).then(spreading::open_duration))
    }

    /// Says why AWS would refuse a call of the change, and takes note of whatever else the call brings about.
    pub(crate) async fn refusal(
        &mut self,
        call: &Call,
        action: &AwsAction,
        account: &mut AccountParts<'_>,
    ) -> Result<Option<Refused>> {
        let extensions = call.request.extensions();
        self.spread = self.spread.or(extensions.get::<PickedDuration>().map(|picked| picked.0));
        let Assessment { is_resumed, objections, footprint } = self.assess(call, action, account).await?;
        let (mut lasting, mut passing) = (None, None);
        for objection in objections {
            match objection {
                Objection::Refusal(refused) => lasting = lasting.or(Some(refused)),
                Objection::Doubt(why) => drop(self.doubts.insert(why)),
                Objection::Leftover(leftover) => self.leftovers.add(leftover, &footprint),
                Objection::TooSoon(fresh) if extensions.get::<Outwaited>().is_some() => {
                    self.progress
                        .outwaited
                        .extend(ApplyOperation::of(&call.request).map(|it| (it.clone(), fresh.writer)));
                }
                Objection::TooSoon(fresh) => passing = passing.or(self.too_soon(fresh, call)),
            }
        }
        if lasting.is_none() && !is_resumed {
            lasting = states::refusal(action, &call.request, account.emulator).await?;
        }
        Ok(lasting.or(passing))
    }

    fn too_soon(&mut self, fresh: FreshWrite, call: &Call) -> Option<Refused> {
        let takes = match (fresh.retries, self.sleeps) {
            (Retries::Retried, _) => LONGEST_SPREAD,
            (Retries::NotRetried, Sleeps::Kept) => self.spread?,
            (Retries::NotRetried, Sleeps::LeftOut) => {
                self.doubts.insert(spreading::unseen_sleep(&ApplyOperation::of(&call.request)?.resource().address));
                return None;
            }
        };
        (takes > fresh.age).then(|| fresh.refusal.for_a_time(takes - fresh.age))
    }

    /// Takes in a call that has done its work, with its reply.
    pub(crate) async fn learn(
        &mut self,
        call: &Call,
        action: &AwsAction,
        reply: &[u8],
        stage: AccountStage,
        account: &mut AccountParts<'_>,
    ) -> Result<()> {
        let caller = ApplyOperation::of(&call.request);
        if let Some(caller) = caller.filter(|caller| progress::shows_progress(caller, action)) {
            self.progress.learn(caller, action, reply);
        }
        if action.effect() == ActionEffect::Reads {
            return Ok(());
        }
        let address = caller.map(|it| it.resource().address.as_str());
        self.given_roles.learn(action);
        self.scarce.learn(action, reply, address);
        self.made.learn(action, caller, &self.given_roles, account).await?;
        // An object from before the change may be older than the defaults.
        if stage == AccountStage::Change {
            made::set_defaults(action, account).await?;
        }
        Ok(())
    }
}
