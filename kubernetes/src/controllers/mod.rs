//! Stand-ins for Kubernetes's controllers. Each reacts to a write with a reaction, whose requests are
//! scheduled like any actor's.
//!
//! What a write sets off depends only on objects that its footprint reads, so two orders that the
//! search takes for the same set off the same reactions. An immediate reaction is a part of that write's
//! step, so what it writes is in the footprint too.

mod accounts;
mod definitions;
mod namespaces;
mod objects;
mod operators;
mod owners;
mod prerequisites;
mod quotas;
mod reactions;
mod running;
mod tokens;
mod volumes;
mod workloads;

use std::rc::Rc;

use applyrace_engine::actor::Actor;
use applyrace_engine::api::Call;
use applyrace_engine::gate::HeldCall;
use applyrace_engine::gate::filters::Filter;
use applyrace_engine::gate::inbox::Scheduling;
use applyrace_engine::history::Write;
use applyrace_engine::search::Footprint;
use applyrace_model::{ObjectId, Role};
use serde_json::Value;

use self::objects::Objects;
use self::reactions::Reactions;
use self::running::{ControllerContext, RunningController, Tracker};
use crate::strategy::ResolvedStrategy;

/// A status, and a message.
type ControllerRefusal = (u16, String);

/// What one controller does. It starts each trial as its default.
trait Controller: Default + 'static {
    /// Looks at what the trial starts from.
    fn start(&mut self, _objects: &Objects, _strategy: &Rc<ResolvedStrategy>) {}

    /// Does for an object of the set-up what it would have done long ago.
    fn adopt(&mut self, _id: &ObjectId, _object: &Value, _objects: &Objects, _reactions: &mut Reactions<'_>) {}

    /// `objects` are as the whole request has left them.
    fn react(&mut self, write: &Write, objects: &Objects, reactions: &mut Reactions<'_>);

    /// See [`Actor::footprint`].
    fn footprint(&self, _call: &Call, _objects: &Objects) -> Footprint {
        Footprint::default()
    }

    /// Why the call fails, given what the controller has not done yet. What that depends on is added to `reads`.
    fn refusal(&self, _held: &HeldCall, _objects: &Objects, _reads: &mut Footprint) -> Option<ControllerRefusal> {
        None
    }

    /// Learns that a call has had its turn, and whether [`Self::refusal`] stopped it.
    fn note_release(&mut self, _held: &HeldCall, _refusal: Option<&ControllerRefusal>) {}
}

/// The actors must be told of writes in this order.
pub struct Controllers {
    /// The controllers, as actors.
    pub actors: Vec<Box<dyn Actor>>,
    /// The controllers that also filter calls.
    pub filters: Vec<Box<dyn Filter>>,
}

impl Controllers {
    /// `deletions` may be immediate where nothing could meet a half-deleted object, which saves orders. A workload
    /// waits for those of its Secrets, ConfigMaps, accounts and claims that are among the `changing`.
    pub fn new(strategy: &Rc<ResolvedStrategy>, deletions: Scheduling, changing: Vec<ObjectId>) -> Self {
        Self::of(&ControllerContext::new(strategy, Role::StandIn, changing), deletions)
    }

    /// The controllers that catch up with the set-up when they are run.
    pub fn adopting(strategy: &Rc<ResolvedStrategy>) -> Self {
        Self::of(&ControllerContext::new(strategy, Role::Actor, Vec::new()), Scheduling::Immediate)
    }

    fn of(shared: &Rc<ControllerContext>, deletions: Scheduling) -> Self {
        let mut all = Self { actors: vec![Box::new(Tracker(shared.clone()))], filters: Vec::new() };
        all.add::<namespaces::Namespaces>(shared, deletions);
        all.add::<owners::GarbageCollector>(shared, deletions);
        all.add::<volumes::Volumes>(shared, deletions);
        all.add::<workloads::Workloads>(shared, Scheduling::Immediate);
        all.add::<tokens::TokenSecrets>(shared, Scheduling::Scheduled);
        all.add::<definitions::Definitions>(shared, Scheduling::Awaitable);
        all.add::<accounts::Accounts>(shared, Scheduling::Scheduled);
        all.add::<quotas::Quotas>(shared, Scheduling::Immediate);
        all.add::<operators::Operators>(shared, Scheduling::Awaitable);
        all
    }

    fn add<C: Controller>(&mut self, shared: &Rc<ControllerContext>, scheduling: Scheduling) {
        let running = RunningController::<C>::new(shared.clone(), scheduling);
        self.actors.push(Box::new(running.clone()));
        self.filters.push(Box::new(running));
    }
}
