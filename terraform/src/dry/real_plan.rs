//! Holds the dry pass to the plan that the user's own pipeline has made.

use std::collections::BTreeSet;

use applyrace_model::ReasonKind;
use serde_json::Value;

use super::edits::{FollowedVariables, flows_of};
use super::{DryRun, VerdictBlocker};
use crate::analysis::RealResults;
use crate::plan::{Action, Plan, RealPlan, look_ups_in_state};

/// Stops treating as placeholders the results that have turned out to be the real ones. `state` is the earlier side's.
pub(super) fn confirm_results(run: &mut DryRun<'_>, real: &RealPlan, plan: &Plan, state: &Value) {
    let earlier = look_ups_in_state(state).into_iter().map(|(address, result)| (address, result.value));
    let later = plan.prior_state().iter().filter(|it| it.is_data).map(|it| (it.address.clone(), it.values.parse()));
    run.assumed[0].real_results = RealResults::of(earlier, &real.look_ups());
    run.assumed[1].real_results = RealResults::of(later, &real.look_ups());
    run.flows = flows_of(run.analysed, &run.assumed, &run.assumptions.workarounds, FollowedVariables::Placeholders);
}

/// Returns a doubt for each instance that the two plans treat differently. What is raced is then not what is applied.
pub(super) fn differences(real: &RealPlan, plan: &Plan) -> Vec<VerdictBlocker> {
    let (ours, mut doubts) = (plan.operations(), Vec::new());
    for address in real.operations.keys().chain(ours.keys()).collect::<BTreeSet<_>>() {
        let (there, here) = (real.operations.get(address), ours.get(address));
        if there == here {
            continue;
        }
        let cause =
            if here.is_none() { "drift or an earlier change that was not applied" } else { "drift or a placeholder" };
        let reason = ReasonKind::PlanDiffers.because(format!(
            "{address} is {} in the real plan, and {} by the change alone; {cause} may be why, and `applyrace check` reads the real plan itself",
            fate(there),
            fate(here)
        ));
        // An operation that the real apply does not have cannot make it fail.
        let may_fail = here.map(|_| address.clone()).into_iter().collect();
        doubts.push(VerdictBlocker { may_fail, ..VerdictBlocker::hiding(reason) });
    }
    doubts
}

fn fate(action: Option<&Option<Action>>) -> &'static str {
    match action {
        None | Some(Some(Action::NoOp)) => "left as it is",
        Some(Some(Action::Create)) => "created",
        Some(Some(Action::Update)) => "updated",
        Some(Some(Action::Delete)) => "destroyed",
        Some(Some(Action::DeleteThenCreate)) => "replaced",
        Some(Some(Action::CreateThenDelete)) => "replaced with the create first",
        Some(Some(Action::Forget)) => "forgotten",
        Some(Some(Action::ForgetAndCreate)) => "forgotten and created anew",
        Some(None) => "changed in a way that this version does not know",
    }
}
