//! What the emulated account could not do as AWS would, and what it made up.

use applyrace_engine::api::Apis;
use applyrace_engine::checker::{Checker, Finding, Moment};
use applyrace_engine::error::Result;
use applyrace_engine::history::{FailedOperation, History, LabelAction, Phase, Record};
use applyrace_model::{ReasonKind, System};
use applyrace_terraform::dry::RecreatedObject;
use async_trait::async_trait;

use crate::actors::terraform::{NextPlan, gaps};

/// Where the configurations come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Authorship {
    User,
    /// They were rebuilt from a plan, and may be wrong in ways that the user's are not.
    Rebuilt,
}

pub(crate) struct Emulation {
    pub(crate) next_plan: NextPlan,
    pub(crate) authorship: Authorship,
    pub(crate) twins: Vec<RecreatedObject>,
}

/// Whether no other operation has touched anything that this one has.
fn is_alone(failed: &FailedOperation, history: &History) -> bool {
    let steps =
        history.race().iter().filter_map(|record| Some((record.origin.as_ref()?, &record.event.step.footprint)));
    let mut own = steps.clone().filter(|(label, _)| label.address == failed.operation);
    !own.any(|(label, own)| steps.clone().any(|(other, theirs)| other != label && own.conflicts_with(theirs)))
}

/// Whether the emulator has accepted the create before the destroy had written anything.
fn have_coexisted(twins: &RecreatedObject, history: &History) -> bool {
    let first_write = |address: &str, is_a_destroy: bool| {
        history.race().iter().position(|Record { origin, exchange, .. }| {
            origin
                .as_ref()
                .is_some_and(|it| it.address == address && (it.action == LabelAction::Destroy) == is_a_destroy)
                && exchange.as_ref().is_some_and(|it| it.is_write && it.error.is_none())
        })
    };
    first_write(&twins.created, false).zip(first_write(&twins.destroyed, true)).is_some_and(|(made, gone)| made < gone)
}

#[async_trait(?Send)]
impl Checker for Emulation {
    async fn check(&self, at: Moment, history: &History, apis: &mut Apis<'_>) -> Result<Vec<Finding>> {
        if at != Moment::End {
            return Ok(Vec::new());
        }
        let mut findings: Vec<Finding> = apis.of(System::Aws)?.notes().into_iter().map(Finding::from).collect();
        let drift = self.next_plan.borrow();
        if let Some(first) = drift.from_emulator.first()
            && at.is_quiet_end(history)
            && drift.from_cluster.is_empty()
        {
            let why = format!("the emulator never settles on {first}, so what becomes of that cannot be told");
            findings.push(Finding::Doubt(ReasonKind::EmulatorGap.because(format!("{why}; {}", gaps::WAY_OUT))));
        }
        let needed_mending = history.records.iter().any(|record| record.phase == Phase::Recover);
        if at.is_quiet_end(history) && drift.from_cluster.is_empty() && !needed_mending {
            for RecreatedObject { destroyed, created } in
                self.twins.iter().filter(|twins| have_coexisted(twins, history))
            {
                findings.push(Finding::Doubt(ReasonKind::EmulatorGap.because(if destroyed == created {
                    format!("the emulator makes {created} while the old object is there, which AWS may refuse; give it another name, or drop `create_before_destroy`")
                } else {
                    format!("the emulator makes {created} while the same object of {destroyed} is there, which AWS may refuse; add a `moved` block, or apply the two apart")
                })));
            }
        }
        let in_aws = history
            .errors()
            .filter(|failed| self.authorship == Authorship::Rebuilt && gaps::is_of_data_source(failed).is_some());
        let unraced = in_aws.filter(|failed| is_alone(failed, history));
        findings.extend(unraced.map(|failed| {
            Finding::Void(
                gaps::reason(failed).reworded(|words| format!("{words}; race the folders with --before and --after")),
            )
        }));
        Ok(findings)
    }
}
