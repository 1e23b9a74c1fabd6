//! Applies the configuration before the change.

use applyrace_model::json::items;

use super::tool::words;
use super::{Errors, Terraform, diagnostics};
use crate::actors::Task;
use crate::actors::program::Pace;
use crate::actors::relay::Relay;

/// Each must leave more in the state than the last.
const MAX_EARLIER_APPLIES: usize = 10;

impl Terraform {
    /// Brings the cluster and the state to where the change starts. A real state grew over several applies, so a part
    /// that cannot be planned yet, such as a manifest of a chart's CRD, waits until the rest is there.
    pub(in crate::actors) async fn apply_before(&self, task: &mut Task) -> Result<(), Errors> {
        let Some(before) = &self.before else { return Ok(()) };
        let apply = |targets: Vec<String>| {
            // An apply before this one may have added kinds that its providers do not know of.
            before.relay.iter().filter(|_| self.sound_instances() > 0).for_each(Relay::restart);
            let arguments =
                words(["apply", "-json", "-auto-approve", "-lock=false"]).chain(before.copy.variable_arguments());
            let targets = targets.into_iter().map(|address| format!("-target={address}").into());
            self.launch(before, Pace::EagerAsAdmin, arguments.chain(targets)).applying(None, None)
        };
        let (mut errors, mut made) = (Vec::new(), self.sound_instances());
        for _ in 0..MAX_EARLIER_APPLIES {
            let exited = self.launch_and_wait(task, apply(Vec::new())).await?;
            if exited.status.success() {
                before.relay.iter().for_each(Relay::restart);
                return Ok(());
            }
            errors = self.errors(&exited);
            if errors.iter().any(|failed| failed.failure.is_flaw()) {
                break;
            }
            let plannable = diagnostics::planned_but_not_started(&exited);
            if !plannable.is_empty() {
                self.launch_and_wait(task, apply(plannable)).await?;
            }
            if std::mem::replace(&mut made, self.sound_instances()) >= made {
                break;
            }
        }
        Err(errors)
    }

    /// How many resources the state holds that are not tainted.
    fn sound_instances(&self) -> usize {
        let state = self.state();
        let instances = items(&state["resources"]).iter().flat_map(|resource| items(&resource["instances"]));
        instances.filter(|instance| instance["status"] != "tainted").count()
    }
}
