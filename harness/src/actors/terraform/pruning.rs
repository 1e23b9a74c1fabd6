//! Has the aws provider say what cannot be set in the configurations that were rebuilt from a plan, and takes that out.

use applyrace_kubernetes::task::Task;
use applyrace_terraform::slice::{self, MAIN};

use super::tool::words;
use super::{Errors, Terraform};
use crate::runner::{Pace, cannot};

/// Taking one argument out can bring another's conflict to light.
const MAX_ROUNDS: usize = 8;

/// Removes the arguments that `validate` refuses. Whatever is still wrong afterwards shows in the apply.
pub(crate) async fn prune(terraform: &Terraform, task: &mut Task) -> Result<(), Errors> {
    for root in terraform.before.iter().chain([&terraform.after]) {
        let file = root.copy.dir().join(MAIN);
        for _ in 0..MAX_ROUNDS {
            let exited = terraform
                .launch_and_wait(task, terraform.launch(root, Pace::EagerAsAdmin, words(["validate", "-json"])))
                .await?;
            let (text, said) = (std::fs::read_to_string(&file), serde_json::from_str(&exited.stdout));
            let Some(pruned) = slice::prune(&text.unwrap_or_default(), &said.unwrap_or_default()) else { break };
            std::fs::write(&file, pruned).map_err(|cause| vec![cannot("write a configuration")(cause).into()])?;
        }
    }
    Ok(())
}
