//! The real OpenTofu or Terraform, as an actor.

mod diagnostics;
mod earlier;
pub(crate) mod gaps;
mod login;
mod next_plan;
mod pruning;
mod sensitive;
mod tool;
mod workspace;

use std::rc::Rc;

use applyrace_scenarios::format::{Role, Scope};
use async_trait::async_trait;

pub(crate) use self::earlier::Earlier;
pub(crate) use self::login::Login;
pub(crate) use self::next_plan::{NextPlan, Replanning};
pub(crate) use self::tool::Terraform;
pub use self::workspace::Providers;
pub(crate) use self::workspace::{Configuration, Workspace};
use super::program::Pace;
use super::tokens::Tokens;
use super::{Actor, ActorContext, Applies, Chore, Landed};
use crate::api::Stored;
use crate::error::Result;
use crate::history::{FailedOperation, Phase};

type Errors = Vec<FailedOperation>;

pub(crate) struct TerraformActor {
    pub(crate) applies: Applies,
    pub(crate) terraform: Rc<Terraform>,
}

impl TerraformActor {
    async fn apply(&self, context: &ActorContext, scope: Scope) -> Result<(), Errors> {
        let (mut task, planned_at) = (self.terraform.task(context.clone()), context.now());
        let planned = match context.requester.apply {
            1 => self.terraform.first_plan(),
            _ => self.terraform.plan(&mut task, "later", scope, Pace::Scheduled).await?,
        };
        let Some(planned) = planned else { return Ok(()) };
        self.applies.await_approval(context).await;
        task.tokens = Rc::new(Tokens::new(planned_at, context.now()));
        self.terraform.apply(&mut task, planned, self.applies.written.parallelism.map(usize::from)).await
    }
}

#[async_trait(?Send)]
impl Actor for TerraformActor {
    fn name(&self) -> &str {
        &self.applies.name
    }

    fn role(&self) -> Role {
        Role::Actor
    }

    async fn run(&self, phase: Phase, context: ActorContext) -> Errors {
        let apply =
            async |context: &mut ActorContext, scope| self.apply(context, scope).await.err().unwrap_or_default();
        self.applies.run(phase, context, apply).await
    }

    fn react(&self, landed: &Landed<'_>, _: &ActorContext) -> Vec<Chore> {
        landed.writes.iter().for_each(|write| self.terraform.note_write(&write.object));
        Vec::new()
    }

    fn reset(&self, _: &[Stored]) -> Result<()> {
        self.applies.reset();
        self.terraform.reset()
    }
}
