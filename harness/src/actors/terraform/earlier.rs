//! Applies the configurations that come before the change.

use applyrace_kubernetes::task::Task;
use applyrace_model::InconclusiveReason;
use applyrace_model::json::items;
use applyrace_relay::store::StoreStage;
use applyrace_terraform::Plan;
use serde_json::Value;

use super::tool::words;
use super::workspace::RelayedRoot;
use super::{Errors, Terraform, diagnostics, gaps, plans};
use crate::runner::{ApplySettings, Launch, Pace};

/// Each must leave more in the state than the last.
const MAX_EARLIER_APPLIES: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SetUpApply {
    /// What the others expect to find.
    Seed,
    Before,
    /// The change itself, for a benchmark to compare the trials with.
    After,
}

fn root(terraform: &Terraform, which: SetUpApply) -> Option<&RelayedRoot> {
    match which {
        SetUpApply::Seed => terraform.seed.as_ref(),
        // With nothing of it in the scope, there is nothing to apply.
        SetUpApply::Before => {
            terraform.before.as_ref().filter(|root| root.targets.as_ref().is_none_or(|targets| !targets.is_empty()))
        }
        SetUpApply::After => Some(&terraform.after),
    }
}

pub(crate) fn has(terraform: &Terraform, which: SetUpApply) -> bool {
    root(terraform, which).is_some()
}

/// Why the state before the change is not whole.
pub(crate) fn earlier_gaps(terraform: &Terraform) -> Vec<InconclusiveReason> {
    terraform.gaps.earlier.take()
}

pub(crate) async fn preview_earlier(
    terraform: &Terraform,
    which: SetUpApply,
    task: &mut Task,
) -> Result<Option<Plan>, Errors> {
    let Some(root) = root(terraform, which) else { return Ok(None) };
    plans::preview(terraform, task, root).await
}

/// Makes the next apply plan for itself, as a user's would.
pub(crate) fn forget_preview(terraform: &Terraform) {
    terraform.previewed.take();
}

pub(crate) async fn apply_earlier(terraform: &Terraform, which: SetUpApply, task: &mut Task) -> Result<(), Errors> {
    let Some(root) = root(terraform, which) else { return Ok(()) };
    terraform.store.enter(StoreStage::Before);
    apply_whole(terraform, root, which == SetUpApply::Before && terraform.scoping.borrow().is_some(), task).await?;
    if which == SetUpApply::Seed {
        // What it has made is nobody's.
        std::fs::remove_file(terraform.sandbox.state_file()).ok();
    }
    Ok(())
}

/// Brings the cluster and the state to where the change starts. A real state grew over several applies, so a part
/// that cannot be planned yet, such as a manifest of a chart's CRD, waits until the rest is there.
///
/// With `may_fall_back`, what a server still cannot make then goes on the store.
async fn apply_whole(
    terraform: &Terraform,
    before: &RelayedRoot,
    may_fall_back: bool,
    task: &mut Task,
) -> Result<(), Errors> {
    let apply = |targets: Vec<String>| {
        // An apply before this one may have added kinds that its providers do not know of.
        if sound_instances(terraform) > 0 {
            before.relay.forget_kinds();
        }
        let mut arguments = Vec::from_iter(words(["apply", "-json", "-auto-approve", "-lock=false"]));
        if let Some(plan) = terraform.previewed.take() {
            arguments.extend(before.copy.variable_arguments_for_apply().into_iter().chain([plan.into()]));
        } else {
            arguments.extend(before.copy.variable_arguments());
            arguments.extend(targets.into_iter().map(|address| format!("-target={address}").into()));
        }
        Launch { apply: Some(ApplySettings::default()), ..terraform.launch(before, Pace::EagerAsAdmin, arguments) }
    };
    let (mut errors, mut made, mut has_started) = (Vec::new(), sound_instances(terraform), false);
    let mut is_on_store = false;
    for _ in 0..MAX_EARLIER_APPLIES {
        let exited = terraform.launch_and_wait(task, apply(before.targets.clone().unwrap_or_default())).await?;
        if exited.status.success() {
            before.relay.forget_kinds();
            return Ok(());
        }
        (errors, has_started) = (terraform.errors(&exited), diagnostics::has_started(&exited.stdout));
        if errors.iter().any(|failed| failed.failure.is_harness_error()) {
            break;
        }
        if errors.iter().any(|failed| failed.to_string().contains("prevent_destroy")) {
            forget_tainted(terraform);
        }
        let plannable = diagnostics::planned_but_not_started(&exited.stdout);
        if !plannable.is_empty() {
            terraform.launch_and_wait(task, apply(plannable)).await?;
        }
        let is_stuck = std::mem::replace(&mut made, sound_instances(terraform)) >= made;
        if may_fall_back && !is_on_store && (is_stuck || errors.iter().all(gaps::is_named)) {
            terraform.store.enter(StoreStage::BeforeOnStore);
            is_on_store = true;
        } else if is_stuck {
            break;
        }
    }
    before.relay.forget_kinds();
    if terraform.gaps.take_from_earlier(&errors, has_started) { Ok(()) } else { Err(errors) }
}

/// How many resources the state holds that are not tainted.
fn sound_instances(terraform: &Terraform) -> usize {
    let state = terraform.state();
    let instances = items(&state["resources"]).iter().flat_map(|resource| items(&resource["instances"]));
    instances.filter(|instance| instance["status"] != "tainted").count()
}

/// A create that has failed halfway is mended by a replacement, which `prevent_destroy` forbids. Once it has left the
/// state, it is simply created again.
fn forget_tainted(terraform: &Terraform) {
    let mut state = terraform.state();
    for resource in state.get_mut("resources").and_then(Value::as_array_mut).into_iter().flatten() {
        if let Some(instances) = resource["instances"].as_array_mut() {
            instances.retain(|instance| instance["status"] != "tainted");
        }
    }
    // If the state cannot be written, the next apply reports the same error.
    if state.is_object() {
        terraform.restore_state(&Some(state.to_string().into_bytes())).ok();
    }
}
