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

use super::terraform::{Earlier, Part, Terraform};
use crate::environment::{ProgramEnvironment, command};
use crate::runner::Pace;

pub(crate) enum Work {
    /// One of a scenario's `prepare` commands.
    Command(Rc<ProgramEnvironment>, Vec<String>),
    /// Takes out of rebuilt configurations what cannot be set.
    Pruning(Rc<Terraform>),
    /// Plans a configuration that comes before the change, and leaves the plan in the cell.
    Preview(Rc<Terraform>, Earlier, Rc<Cell<Option<Plan>>>),
    /// Applies one.
    EarlierApply(Rc<Terraform>, Earlier),
    /// Makes the plan that every trial applies.
    FirstPlan(Rc<Terraform>, Part),
}

pub(crate) struct Preparation {
    pub(crate) strategy: Rc<ResolvedStrategy>,
    pub(crate) work: Work,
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
            Work::Command(environment, words) => {
                command::run(as_admin, environment, words, Pace::Eager).await.map_err(|failure| vec![failure.into()])
            }
            Work::Pruning(terraform) => terraform.prune(&mut terraform.task(context)).await,
            Work::Preview(terraform, which, plan) => {
                terraform.preview_earlier(*which, &mut terraform.task(context)).await.map(|made| plan.set(made))
            }
            Work::EarlierApply(terraform, which) => terraform.apply_earlier(*which, &mut terraform.task(context)).await,
            Work::FirstPlan(terraform, part) => terraform.make_first_plan(&mut terraform.task(context), part).await,
        };
        ended.err().unwrap_or_default()
    }
}
