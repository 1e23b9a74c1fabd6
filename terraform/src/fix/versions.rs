//! Which blocks and arguments a root can have, going by the versions that it may be applied with.

use applyrace_model::Tool;

use super::{FixObstacle, Remedy};
use crate::plan::Plan;
use crate::source::versions::{allows_from, allows_one_before};

const TAKE_OWNERSHIP: &str = "take_ownership";

/// The versions that a root may be applied with.
#[derive(Clone, Debug, Default)]
pub struct AllowedVersions {
    /// The tool that the root's own files speak for, if any do.
    pub(crate) tool: Option<Tool>,
    /// Each `required_version`, or the one version that made a plan.
    pub(crate) of_tool: Vec<String>,
    /// The locked version of the helm provider, and the constraints on it.
    pub(crate) of_helm: Vec<String>,
}

/// How a `removed` block says that its object stays.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RemovedForm {
    WithLifecycle,
    /// OpenTofu 1.7 to 1.9 has no `lifecycle` there, and never destroys. Terraform would destroy the object.
    Bare,
}

impl AllowedVersions {
    pub(crate) fn of_plan(plan: &Plan) -> Self {
        let mut hosts = plan.changes().iter().filter_map(|change| change.provider.split('/').next());
        let is_tofu = hosts.any(|host| host.contains("opentofu"));
        let of_tool = Some(plan.tool_version()).filter(|version| !version.is_empty()).map(str::to_owned);
        Self { tool: is_tofu.then_some(Tool::Tofu), of_tool: of_tool.into_iter().collect(), of_helm: Vec::new() }
    }

    /// Whether the root says that it works with a version before 1.`minor`.
    fn admits_one_before(&self, minor: u64) -> bool {
        !self.of_tool.is_empty() && allows_one_before(&self.of_tool, [1, minor])
    }

    pub(crate) fn has_removed_blocks(&self) -> bool {
        !self.admits_one_before(7)
    }

    pub(crate) fn has_import_blocks(&self) -> bool {
        !self.admits_one_before(5)
    }

    pub(crate) fn removed_form(&self) -> RemovedForm {
        if self.tool == Some(Tool::Tofu) && self.admits_one_before(10) {
            RemovedForm::Bare
        } else {
            RemovedForm::WithLifecycle
        }
    }

    /// Returns the versions that a remedy needs, in words, or why the root cannot have it.
    pub(super) fn needs(&self, remedy: &Remedy) -> Result<Option<&'static str>, FixObstacle> {
        let (needs, is_allowed) = match remedy {
            // A lower bound before 1.1 is one that nobody has raised for years, so only an upper bound counts here.
            Remedy::Move { .. } => ("Terraform 1.1 or later, or OpenTofu", allows_from(&self.of_tool, [1, 1])),
            Remedy::Forget(_) | Remedy::Import(_) if self.removed_form() == RemovedForm::Bare => (
                "OpenTofu 1.7 or later. Under Terraform, this `removed` block would destroy its object",
                self.has_removed_blocks(),
            ),
            Remedy::Forget(_) | Remedy::Import(_) => {
                ("Terraform 1.7 or OpenTofu 1.10, or later", self.has_removed_blocks())
            }
            Remedy::Enable(_, TAKE_OWNERSHIP) => {
                let needs = "the helm provider 3.1 or later";
                let is_allowed = allows_from(&self.of_helm, [3, 1]);
                return if is_allowed {
                    Ok(Some(needs))
                } else {
                    Err(FixObstacle::TooNew(needs, self.of_helm.join(", ")))
                };
            }
            _ => return Ok(None),
        };
        let short = needs.split(". ").next().unwrap_or(needs);
        let constraints =
            Vec::from_iter(std::collections::BTreeSet::from_iter(self.of_tool.iter().map(String::as_str)));
        if is_allowed { Ok(Some(needs)) } else { Err(FixObstacle::TooNew(short, constraints.join(", "))) }
    }
}
