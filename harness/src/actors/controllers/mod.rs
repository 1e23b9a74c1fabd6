//! Stand-ins for Kubernetes's controllers. Each reacts to a write with a chore, whose requests are
//! scheduled like any actor's.
//!
//! What a write sets off depends only on objects that its footprint reads, so two orders that the
//! search takes for the same set off the same chores.

mod chores;
mod namespaces;
mod objects;
mod owners;
mod workloads;

use std::cell::RefCell;
use std::rc::Rc;

use applyrace_scenarios::format::Role;

use self::chores::Chores;
use self::namespaces::Namespaces;
use self::objects::Objects;
use self::owners::GarbageCollector;
use self::workloads::Workloads;
use super::{Actor, ActorContext, Chore, Landed};
use crate::api::{Call, Stored};
use crate::error::Result;
use crate::gate::inbox::Scheduling;
use crate::history::Write;
use crate::search::Footprint;
use crate::strategy::ResolvedStrategy;

/// The actor that all chores belong to.
const NAME: &str = "controllers";

/// `deletions` may be immediate where nothing could meet a half-deleted object, which saves orders.
pub(crate) fn all(strategy: &Rc<ResolvedStrategy>, deletions: Scheduling) -> [Box<dyn Actor>; 3] {
    [
        Box::new(Running::<Namespaces>::new(strategy, deletions)),
        Box::new(Running::<GarbageCollector>::new(strategy, deletions)),
        // Late readiness only delays whoever waits for it, which the scheduler can do anyway.
        Box::new(Running::<Workloads>::new(strategy, Scheduling::Immediate)),
    ]
}

/// What one controller does. It starts each trial as its default.
trait Controller: Default {
    /// `objects` are as the whole request has left them.
    fn react(&mut self, write: &Write, objects: &Objects, chores: &mut Chores<'_>);

    /// See [`Actor::footprint`].
    fn footprint(_call: &Call, _objects: &Objects) -> Footprint {
        Footprint::default()
    }
}

/// A controller as an actor.
struct Running<C> {
    strategy: Rc<ResolvedStrategy>,
    scheduling: Scheduling,
    controller: RefCell<C>,
    objects: RefCell<Objects>,
    started: RefCell<chores::Counts>,
}

impl<C: Controller> Running<C> {
    fn new(strategy: &Rc<ResolvedStrategy>, scheduling: Scheduling) -> Self {
        let (controller, objects, started) = Default::default();
        Self { strategy: strategy.clone(), scheduling, controller, objects, started }
    }
}

impl<C: Controller> Actor for Running<C> {
    fn name(&self) -> &str {
        NAME
    }

    fn role(&self) -> Role {
        Role::StandIn
    }

    fn react(&self, landed: &Landed<'_>, context: &ActorContext) -> Vec<Chore> {
        let (mut objects, mut started) = (self.objects.borrow_mut(), self.started.borrow_mut());
        landed.writes.iter().for_each(|write| objects.store(&write.object, &write.after));
        let mut context = context.clone();
        context.requester.scheduling = self.scheduling;
        let mut chores = Chores::new(&self.strategy, context, landed, &mut started);
        landed.writes.iter().for_each(|write| self.controller.borrow_mut().react(write, &objects, &mut chores));
        chores.into_started()
    }

    fn footprint(&self, call: &Call) -> Footprint {
        C::footprint(call, &self.objects.borrow())
    }

    fn reset(&self, set_up: &[Stored]) -> Result<()> {
        self.controller.take();
        self.started.take();
        self.objects.replace(Objects::new(self.strategy.kinds.clone(), set_up));
        Ok(())
    }
}
