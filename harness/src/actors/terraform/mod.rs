//! The real OpenTofu or Terraform, as an actor.

mod bare_workspace;
pub(crate) mod diagnostics;
pub(crate) mod earlier;
pub(crate) mod gaps;
mod login;
mod next_plan;
mod outline;
mod ownership;
mod planned_operations;
pub(crate) mod plans;
pub(crate) mod pruning;
mod read_behaviour;
pub(crate) mod scoping;
pub(crate) mod sensitive;
mod tool;
mod workspace;

use std::rc::Rc;

use applyrace_engine::actor::{Actor, ActorContext, LandedWrites, Reaction};
use applyrace_engine::api::StoredObject;
use applyrace_engine::error::Result;
use applyrace_engine::history::{FailedOperation, Phase};
use applyrace_kubernetes::applies::{Applies, ApplyTurn};
use applyrace_kubernetes::tokens::Tokens;
use applyrace_model::Role;
use async_trait::async_trait;

pub(crate) use self::bare_workspace::BareWorkspace;
pub(crate) use self::earlier::SetUpApply;
pub(crate) use self::login::Login;
pub(crate) use self::next_plan::{NextPlan, Replanning};
pub(crate) use self::plans::{ApplyPart, Goal, SavedPlan};
pub(crate) use self::scoping::{DryPassResult, Fallbacks, Scoping};
pub(crate) use self::tool::Terraform;
pub(crate) use self::workspace::{Account, Workspace, WorkspaceSettings};

type Errors = Vec<FailedOperation>;

pub(crate) struct TerraformActor {
    pub(crate) applies: Applies,
    pub(crate) terraform: Rc<Terraform>,
    /// What its first apply takes on. Another pipeline has none, as it plans within the race.
    pub(crate) first_part: Option<ApplyPart>,
}

impl TerraformActor {
    async fn apply(&self, context: &ActorContext, turn: ApplyTurn) -> Result<(), Errors> {
        let (mut task, planned_at) = (self.terraform.task(context.clone()), context.now());
        let first = if context.requester.apply == 1 { self.terraform.first_plans.borrow().clone() } else { None };
        let part = match &self.first_part {
            Some(part) if turn.index == 0 => part.clone(),
            _ => ApplyPart::Scope(turn.scope),
        };
        let planned = match first {
            Some(first) => first.applied,
            None => plans::plan_later(&self.terraform, &mut task, &part, turn.follows_failure).await?,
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
        if phase == Phase::Recover && self.first_part.is_none() {
            return Vec::new();
        }
        let apply = async |context: &mut ActorContext, turn| self.apply(context, turn).await.err().unwrap_or_default();
        self.applies.run(phase, context, apply).await
    }

    fn react(&self, landed: &LandedWrites<'_>, _: &ActorContext) -> Vec<Reaction> {
        for write in landed.writes {
            self.terraform.note_write(&write.object);
        }
        Vec::new()
    }

    fn reset(&self, _: &[StoredObject]) -> Result<()> {
        self.applies.reset();
        self.terraform.reset()
    }
}
