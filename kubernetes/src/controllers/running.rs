//! Gives a controller its place in a trial: as an actor, and as a filter.

use std::cell::RefCell;
use std::rc::Rc;

use applyrace_engine::actor::{Actor, ActorContext, LandedWrites, Reaction};
use applyrace_engine::api::{Call, StoredObject};
use applyrace_engine::error::Result;
use applyrace_engine::gate::HeldCall;
use applyrace_engine::gate::filters::{Decision, Filter, FilterContext};
use applyrace_engine::gate::inbox::Scheduling;
use applyrace_engine::history::{FailedOperation, Halt, Phase, Write};
use applyrace_engine::search::{Decider, Footprint};
use applyrace_model::{ObjectId, Role, System};
use async_trait::async_trait;
use futures::future::join_all;

use super::reactions::{Counts, Reactions};
use super::{Controller, Objects};
use crate::api::CONTROLLERS;
use crate::strategy::ResolvedStrategy;

/// What all controllers go by.
pub(super) struct ControllerContext {
    strategy: Rc<ResolvedStrategy>,
    role: Role,
    changing: Vec<ObjectId>,
    objects: RefCell<Objects>,
    started: RefCell<Counts>,
}

impl ControllerContext {
    pub(super) fn new(strategy: &Rc<ResolvedStrategy>, role: Role, changing: Vec<ObjectId>) -> Rc<Self> {
        Rc::new(Self {
            strategy: strategy.clone(),
            role,
            changing,
            objects: RefCell::default(),
            started: RefCell::default(),
        })
    }
}

/// Keeps the objects up to date for the others.
pub(super) struct Tracker(pub(super) Rc<ControllerContext>);

impl Actor for Tracker {
    fn name(&self) -> &str {
        CONTROLLERS
    }

    fn role(&self) -> Role {
        Role::StandIn
    }

    fn react(&self, landed: &LandedWrites<'_>, _: &ActorContext) -> Vec<Reaction> {
        for write in in_cluster(landed) {
            self.0.objects.borrow_mut().store(&write.object, &write.after);
        }
        Vec::new()
    }

    fn reset(&self, set_up: &[StoredObject]) -> Result<()> {
        self.0.started.take();
        self.0.objects.replace(Objects::new(self.0.strategy.kinds.clone(), self.0.changing.clone(), set_up));
        Ok(())
    }
}

/// One controller as an actor, and as a filter. A clone shares the controller's state.
pub(super) struct RunningController<C> {
    shared: Rc<ControllerContext>,
    scheduling: Scheduling,
    controller: Rc<RefCell<C>>,
}

impl<C> Clone for RunningController<C> {
    fn clone(&self) -> Self {
        Self { shared: self.shared.clone(), scheduling: self.scheduling, controller: self.controller.clone() }
    }
}

impl<C: Controller> RunningController<C> {
    pub(super) fn new(shared: Rc<ControllerContext>, scheduling: Scheduling) -> Self {
        Self { shared, scheduling, controller: Rc::default() }
    }

    fn reactions(
        &self,
        landed: &LandedWrites<'_>,
        context: &ActorContext,
        start: impl FnOnce(&mut C, &Objects, &mut Reactions<'_>),
    ) -> Vec<Reaction> {
        let started = &mut self.shared.started.borrow_mut();
        let mut reactions = Reactions::new(&self.shared.strategy, context, self.scheduling, landed, started);
        start(&mut self.controller.borrow_mut(), &self.shared.objects.borrow(), &mut reactions);
        reactions.into_started()
    }
}

#[async_trait(?Send)]
impl<C: Controller> Actor for RunningController<C> {
    fn name(&self) -> &str {
        CONTROLLERS
    }

    fn role(&self) -> Role {
        self.shared.role
    }

    async fn run(&self, phase: Phase, context: ActorContext) -> Vec<FailedOperation> {
        if phase != Phase::Prepare {
            return Vec::new();
        }
        let set_up = LandedWrites { writes: &[], by: "", position: 0, phase };
        let reactions = self.reactions(&set_up, &context, |controller, objects, reactions| {
            objects.with_the_server_s_namespaces(|id, object| controller.adopt(id, object, objects, reactions));
        });
        join_all(reactions).await.into_iter().filter_map(Result::err).map(FailedOperation::from).collect()
    }

    fn react(&self, landed: &LandedWrites<'_>, context: &ActorContext) -> Vec<Reaction> {
        self.reactions(landed, context, |controller, objects, reactions| {
            for write in in_cluster(landed) {
                controller.react(write, objects, reactions);
            }
        })
    }

    fn footprint(&self, call: &Call) -> Footprint {
        if !call.is_write() || call.object.kind.system != System::Kubernetes {
            return Footprint::default();
        }
        self.controller.borrow().footprint(call, &self.shared.objects.borrow())
    }

    fn reset(&self, _: &[StoredObject]) -> Result<()> {
        self.controller.take();
        self.controller.borrow_mut().start(&self.shared.objects.borrow(), &self.shared.strategy);
        Ok(())
    }
}

#[async_trait(?Send)]
impl<C: Controller> Filter for RunningController<C> {
    async fn footprint(&self, held: &HeldCall, _: &mut FilterContext<'_, '_>) -> Result<Footprint> {
        let mut reads = Footprint::default();
        self.controller.borrow().refusal(held, &self.shared.objects.borrow(), &mut reads);
        Ok(reads)
    }

    async fn decide(
        &mut self,
        held: &mut HeldCall,
        context: &mut FilterContext<'_, '_>,
        _: &mut Decider<'_>,
    ) -> Result<Decision, Halt> {
        if crate::filters::is_exempt(held, context) {
            return Ok(Decision::Pass);
        }
        let mut controller = self.controller.borrow_mut();
        let refusal = controller.refusal(held, &self.shared.objects.borrow(), &mut Footprint::default());
        controller.note_release(held, refusal.as_ref());
        Ok(refusal.map_or(Decision::Pass, |(status, message)| Decision::refuse(status, message)))
    }
}

fn in_cluster<'w>(landed: &LandedWrites<'w>) -> impl Iterator<Item = &'w Write> {
    landed.writes.iter().filter(|write| write.object.kind.system == System::Kubernetes)
}
