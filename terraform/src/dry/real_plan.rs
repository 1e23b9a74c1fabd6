//! Holds the dry pass to the plan that the user's own pipeline has made.

use std::collections::BTreeSet;

use applyrace_model::ReasonKind;
use serde_json::Value;

use super::edits::{FollowedVariables, flows_of};
use super::{DryRun, VerdictBlocker};
use crate::analysis::RealResults;
use crate::plan::{Action, Plan, RealPlan, look_ups_in_state};
use crate::succession::goes;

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
    // With no server, a provider cannot always tell that a new name needs a replacement.
    let renamed = plan.changes().iter().filter(|change| change.action == Action::Update && goes(change));
    let renamed: BTreeSet<&String> = renamed.map(|change| &change.address).collect();
    let destroys = |action: Option<&Option<Action>>| action.is_some_and(|it| it.is_none_or(Action::destroys));
    for address in real.operations.keys().chain(ours.keys()).collect::<BTreeSet<_>>() {
        let (there, here) = (real.operations.get(address), ours.get(address));
        let is_replaced_there = there.is_some_and(|it| it.is_some_and(|it| it.destroys() && it.creates()));
        if there == here || is_replaced_there && renamed.contains(address) {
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
        let is_only_here = there.is_none() || destroys(here) && !destroys(there);
        let may_fail = if is_only_here { [address.clone()].into() } else { BTreeSet::new() };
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
