//! The programs that run once, to make what every trial starts from.

use std::cell::Cell;
use std::rc::Rc;

use applyrace_engine::actor::{Actor, ActorContext};
use applyrace_engine::history::{FailedOperation, Phase};
use applyrace_kubernetes::strategy::ResolvedStrategy;
use applyrace_kubernetes::task::Task;
use applyrace_model::Role;
use applyrace_scenarios::format::ADMIN;
use applyrace_terraform::Plan;
use async_trait::async_trait;

use super::terraform::{ApplyPart, SetUpApply, Terraform, earlier, plans, pruning};
use crate::environment::{ProgramEnvironment, command};
use crate::runner::Pace;

pub(crate) enum PreparationStep {
    /// One of a scenario's `prepare` commands.
    Command(Rc<ProgramEnvironment>, Vec<String>),
    /// Takes out of rebuilt configurations what cannot be set.
    Pruning(Rc<Terraform>),
    /// Plans a configuration that comes before the change, and leaves the plan in the cell.
    Preview(Rc<Terraform>, SetUpApply, Rc<Cell<Option<Plan>>>),
    /// Applies one.
    EarlierApply(Rc<Terraform>, SetUpApply),
    /// Makes the plan that every trial applies.
    FirstPlan(Rc<Terraform>, ApplyPart),
}

pub(crate) struct Preparation {
    pub(crate) strategy: Rc<ResolvedStrategy>,
    pub(crate) work: PreparationStep,
}

#[async_trait(?Send)]
impl Actor for Preparation {
    fn name(&self) -> &str {
        "set-up"
    }

    fn role(&self) -> Role {
        Role::Actor
    }

    async fn run(&self, _: Phase, context: ActorContext) -> Vec<FailedOperation> {
        let as_admin = &mut Task::new(context.clone(), &self.strategy, ADMIN);
        let ended = match &self.work {
            PreparationStep::Command(environment, words) => {
                command::run(as_admin, environment, words, Pace::Eager).await.map_err(|failure| vec![failure.into()])
            }
            PreparationStep::Pruning(terraform) => pruning::prune(terraform, &mut terraform.task(context)).await,
            PreparationStep::Preview(terraform, which, plan) => {
                earlier::preview_earlier(terraform, *which, &mut terraform.task(context))
                    .await
                    .map(|made| plan.set(made))
            }
            PreparationStep::EarlierApply(terraform, which) => {
                earlier::apply_earlier(terraform, *which, &mut terraform.task(context)).await
            }
            PreparationStep::FirstPlan(terraform, part) => {
                plans::make_first_plan(terraform, &mut terraform.task(context), part).await
            }
        };
        ended.err().unwrap_or_default()
    }
}
