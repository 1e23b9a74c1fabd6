//! The series of applies that a scenario gives one actor, whatever carries them out.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use applyrace_model::Time;
use applyrace_scenarios::format::{self, ADMIN, Role, Scope};

use super::ActorContext;
use crate::gate::inbox::Message;
use crate::history::{FailedOperation, Phase};
use crate::strategy::ResolvedStrategy;

pub(super) const DEFAULT_GAP: Time = Time::minutes(1);

pub(crate) struct Applies {
    pub(super) strategy: Rc<ResolvedStrategy>,
    pub(super) name: String,
    pub(super) role: Role,
    pub(super) written: format::Actor,
    /// How many the trial has had.
    count: Cell<u32>,
    /// The steps that ended the last.
    after: RefCell<Vec<usize>>,
}

impl Applies {
    /// Those of each of the strategy's actors, and then of each stand-in.
    pub(crate) fn of_all(strategy: &Rc<ResolvedStrategy>) -> impl Iterator<Item = Self> {
        strategy.spec.all_actors().map(|(role, name, written)| {
            let (count, after) = Default::default();
            Self { strategy: strategy.clone(), name: name.clone(), role, written: written.clone(), count, after }
        })
    }

    pub(crate) fn role(&self) -> Role {
        self.role
    }

    pub(super) fn identity(&self) -> &str {
        self.written.identity.as_deref().unwrap_or(ADMIN)
    }

    pub(super) fn reset(&self) {
        self.count.take();
        self.after.take();
    }

    /// In the race, all of them. To recover, the last once more.
    pub(super) async fn run(
        &self,
        phase: Phase,
        mut context: ActorContext,
        apply: impl AsyncFn(&mut ActorContext, Scope) -> Vec<FailedOperation>,
    ) -> Vec<FailedOperation> {
        let all = if self.written.applies.is_empty() { &[Scope::All] } else { &self.written.applies[..] };
        let scopes = match phase {
            Phase::Race => all,
            Phase::Recover => &all[all.len() - 1..],
            Phase::Prepare | Phase::Inspect => return Vec::new(),
        };
        context.requester.after = self.after.take();
        let mut failures: Vec<FailedOperation> = Vec::new();
        for (index, &scope) in scopes.iter().enumerate() {
            let is_needless = scope == Scope::IfFailed && index > 0 && failures.is_empty();
            if is_needless || failures.iter().any(|failed| failed.failure.is_flaw()) {
                continue;
            }
            if self.count.get() > 0 {
                context
                    .operation("the gap between applies")
                    .sleep(self.written.gap.unwrap_or(DEFAULT_GAP.into()))
                    .await;
            }
            self.count.update(|count| count + 1);
            context.requester.apply = self.count.get();
            context.tell(Message::Apply);
            failures = apply(&mut context, scope).await;
        }
        self.after.replace(context.requester.after);
        failures
    }

    pub(super) async fn await_approval(&self, context: &ActorContext) {
        context.operation("the wait for approval").sleep(self.written.approval).await;
    }
}
