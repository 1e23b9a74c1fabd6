//! The series of applies that a scenario gives one actor, whatever carries them out.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use applyrace_engine::actor::ActorContext;
use applyrace_engine::gate::inbox::Message;
use applyrace_engine::history::{FailedOperation, Phase, World};
use applyrace_model::{Role, Time};
use applyrace_scenarios::format::{self, ADMIN, Scope};

use crate::strategy::ResolvedStrategy;

/// The time between two applies, unless the scenario gives one.
pub const DEFAULT_GAP: Time = Time::minutes(1);

/// One apply of the series.
#[derive(Clone, Copy)]
pub struct ApplyTurn {
    /// The index of its entry in `applies`.
    pub index: usize,
    /// Which operations the apply includes.
    pub scope: Scope,
    /// Whether the one before it has failed.
    pub follows_failure: bool,
}

/// One actor's applies.
pub struct Applies {
    pub(crate) strategy: Rc<ResolvedStrategy>,
    /// The name of the actor.
    pub name: String,
    pub(crate) role: Role,
    /// The actor, as the scenario has it.
    pub written: format::ActorKeys,
    /// How many the trial has had.
    count: Cell<u32>,
    /// The steps that ended the last.
    after: RefCell<Vec<usize>>,
}

impl Applies {
    /// The applies of each of the strategy's actors, and then of each stand-in.
    pub fn of_all(strategy: &Rc<ResolvedStrategy>) -> impl Iterator<Item = Self> {
        strategy.spec.all_actors().map(|(role, name, written)| {
            let (count, after) = Default::default();
            Self { strategy: strategy.clone(), name: name.clone(), role, written: written.clone(), count, after }
        })
    }

    /// The name of the actor.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn identity(&self) -> &str {
        self.written.identity.as_deref().unwrap_or(ADMIN)
    }

    /// Forgets the last trial's applies.
    pub fn reset(&self) {
        self.count.take();
        self.after.take();
    }

    /// In the race, all of them. To recover, the last once more.
    pub async fn run(
        &self,
        phase: Phase,
        mut context: ActorContext,
        apply: impl AsyncFn(&mut ActorContext, ApplyTurn) -> Vec<FailedOperation>,
    ) -> Vec<FailedOperation> {
        let all = if self.written.applies.is_empty() { &[Scope::All] } else { &self.written.applies[..] };
        let first = match phase {
            Phase::Race => 0,
            Phase::Recover => all.len() - 1,
            Phase::Prepare | Phase::Inspect => return Vec::new(),
        };
        context.requester.after = self.after.take();
        let mut failures: Vec<FailedOperation> = Vec::new();
        let has_harness_error =
            |failures: &[FailedOperation]| failures.iter().any(|failed| failed.failure.is_harness_error());
        for (index, &scope) in all.iter().enumerate().skip(first) {
            let mut is_due = scope != Scope::IfFailed || index == first || !failures.is_empty();
            // The budget of faults bounds the reruns.
            while is_due && !has_harness_error(&failures) {
                self.begin(&mut context).await;
                failures = apply(&mut context, ApplyTurn { index, scope, follows_failure: !failures.is_empty() }).await;
                is_due = !failures.is_empty() && context.ask(|reply| Message::IsRerunDue { reply }).await;
            }
            // A pipeline does not go on from a phase that has failed. A scenario's own says what it does.
            let is_a_phase = matches!(scope, Scope::Destroys | Scope::Creates);
            if is_a_phase && !failures.is_empty() && self.strategy.surroundings.world == World::Open {
                break;
            }
        }
        self.after.replace(context.requester.after);
        failures
    }

    async fn begin(&self, context: &mut ActorContext) {
        if self.count.get() > 0 {
            context.operation("the gap between applies").sleep(self.written.gap.unwrap_or(DEFAULT_GAP.into())).await;
        }
        self.count.update(|count| count + 1);
        context.requester.apply = self.count.get();
        context.tell(Message::Apply);
    }

    /// Waits for as long as the scenario puts between a plan and its apply.
    pub async fn await_approval(&self, context: &ActorContext) {
        context.operation("the wait for approval").sleep(self.written.approval).await;
    }
}
