//! Has the aws provider say what cannot be set in the configurations that were rebuilt from a plan, and takes that out.

use applyrace_kubernetes::task::Task;
use applyrace_terraform::slice::{MAIN, prune};

use super::tool::words;
use super::{Errors, Terraform};
use crate::runner::{Pace, cannot};

/// Taking one argument out can bring another's conflict to light.
const MAX_ROUNDS: usize = 8;

impl Terraform {
    /// What is still wrong after that shows when they are applied.
    pub(crate) async fn prune(&self, task: &mut Task) -> Result<(), Errors> {
        for root in self.before.iter().chain([&self.after]) {
            let file = root.copy.dir().join(MAIN);
            for _ in 0..MAX_ROUNDS {
                let exited = self
                    .launch_and_wait(task, self.launch(root, Pace::EagerAsAdmin, words(["validate", "-json"])))
                    .await?;
                let (text, said) = (std::fs::read_to_string(&file), serde_json::from_str(&exited.stdout));
                let Some(pruned) = prune(&text.unwrap_or_default(), &said.unwrap_or_default()) else { break };
                std::fs::write(&file, pruned).map_err(|cause| vec![cannot("write a configuration")(cause).into()])?;
            }
        }
        Ok(())
    }
}
