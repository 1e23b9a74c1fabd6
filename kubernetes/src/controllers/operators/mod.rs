//! Adds and clears operators' finalizers, for as long as those operators could.

mod presence;
mod rights;

use std::collections::BTreeSet;
use std::rc::Rc;

use applyrace_engine::api::Call;
use applyrace_engine::gate::HeldCall;
use applyrace_engine::gate::inbox::{Message, Scheduling};
use applyrace_engine::history::{Note, World, Write};
use applyrace_engine::search::{AccessMode, AccessReason, Footprint};
use applyrace_model::json::{finalizers, is_terminating, text};
use applyrace_model::{Caveat, ObjectId, Verb, known};
use applyrace_scenarios::Operator;
use serde_json::{Value, json};

use self::presence::{OperatorHealth, Presence};
use super::{Controller, ControllerRefusal, Objects, Reactions};
use crate::api::{CONTROLLERS, OPERATOR_OF, conflicts, workload};
use crate::strategy::ResolvedStrategy;
use crate::task::tolerating;

#[derive(Default)]
pub(super) struct Operators {
    strategy: Option<Rc<ResolvedStrategy>>,
    presence: Presence,
    /// The objects with a finalizer whose operator was down when its turn came.
    undone: BTreeSet<ObjectId>,
    /// The objects that the trial has made. Only their readiness is still read, so a finalizer may come at any time.
    created: BTreeSet<ObjectId>,
}

/// What a step may learn or change of an operator.
#[derive(Hash)]
enum OperatorKey<'o> {
    /// Whether the trial has seen a workload of it.
    Known(Option<&'o str>),
    Up(Option<&'o str>),
}

impl Operators {
    fn table(&self) -> &[Operator] {
        self.strategy.as_ref().map_or(&[], |strategy| &strategy.surroundings.operators)
    }

    fn owner(&self, finalizer: &str, object: &Value) -> Option<&Operator> {
        self.table().iter().find(|operator| operator.clears(finalizer, object))
    }

    /// The operators that would put their finalizer on the object, and have not yet.
    fn adders<'o>(&'o self, object: &'o Value) -> impl Iterator<Item = &'o Operator> {
        self.table().iter().filter(move |operator| {
            operator.adds_to(object)
                && !is_terminating(object)
                && !finalizers(object).iter().any(|held| *held == operator.finalizer)
                && self.owner(&operator.finalizer, object) == Some(operator)
        })
    }

    /// The operator whose request this is.
    fn sender(&self, held: &HeldCall, objects: &Objects) -> Option<&Operator> {
        let test = &held.call.body[0];
        let is_clearing = held.name.actor == CONTROLLERS && text(&test["path"]).starts_with("/metadata/finalizers/");
        if !is_clearing {
            return None;
        }
        self.owner(text(&test["value"]), objects.get(&held.call.object)?)
    }

    fn add_finalizers(&self, id: &ObjectId, object: &Value, objects: &Objects, reactions: &mut Reactions<'_>) {
        for operator in self.adders(object) {
            if self.presence.standing(operator, id, objects) != OperatorHealth::Up
                || reactions.strategy.leaves_to_a_stand_in(id)
            {
                continue;
            }
            let (id, finalizer) = (id.clone(), &operator.finalizer);
            let manifest =
                id.manifest(json!({"metadata": {"uid": object["metadata"]["uid"], "finalizers": [finalizer]}}));
            // An object that goes before it has the finalizer only goes more easily.
            let mut task = reactions.task_as(Scheduling::Immediate, format!("add {finalizer} to {id}"));
            let manager = format!("{OPERATOR_OF}{finalizer}");
            reactions.start(async move { tolerating(422, task.apply(&id, &manifest, &manager, true).await).map(drop) });
        }
    }

    fn clear_finalizers(&mut self, id: &ObjectId, object: &Value, objects: &Objects, reactions: &mut Reactions<'_>) {
        if reactions.strategy.leaves_to_a_stand_in(id) {
            return;
        }
        for (index, finalizer) in finalizers(object).iter().map(text).enumerate() {
            let Some(operator) = self.owner(finalizer, object) else { continue };
            let standing = self.presence.standing(operator, id, objects);
            let is_assumed = standing == OperatorHealth::Absent && reactions.strategy.surroundings.world == World::Open;
            if standing != OperatorHealth::Up && !is_assumed {
                self.undone.insert(id.clone());
                continue;
            }
            let (id, mut task) = (id.clone(), reactions.task(format!("clear {finalizer} from {id}")));
            if is_assumed {
                task.context.tell(Message::Note(Note::Caveat(Caveat::OperatorAssumed(finalizer.to_owned()))));
            }
            let path = format!("/metadata/finalizers/{index}");
            let patch = json!([{"op": "test", "path": path, "value": finalizer}, {"op": "remove", "path": path}]);
            // 422: the list has changed, and that write has a reaction of its own. 503: the operator has gone down.
            reactions.start(async move {
                tolerating(503, tolerating(422, task.patch(&id, &patch, CONTROLLERS).await)).map(drop)
            });
        }
    }
}

impl Controller for Operators {
    fn start(&mut self, objects: &Objects, strategy: &Rc<ResolvedStrategy>) {
        self.presence = Presence::at_start(&strategy.surroundings.operators, objects);
        self.strategy = Some(strategy.clone());
    }

    fn adopt(&mut self, id: &ObjectId, object: &Value, objects: &Objects, reactions: &mut Reactions<'_>) {
        self.add_finalizers(id, object, objects, reactions);
    }

    fn footprint(&self, call: &Call, objects: &Objects) -> Footprint {
        let mut footprint = Footprint::default();
        // A patch may make any object of the kind one that an operator is after.
        let of_its_kind = (call.verb == Verb::Patch && call.part.is_none()).then(|| call.object.manifest(json!({})));
        let (reached, is_deletion) = (objects.reached_by(call), call.verb == Verb::Delete);
        for (id, object) in reached.iter().copied().chain([(&call.object, &call.body)]) {
            let owners = finalizers(object).iter().filter_map(|held| self.owner(text(held), object));
            let may_add = |it: &&Operator| it.adds && of_its_kind.as_ref().is_some_and(|kind| it.covers(kind));
            let concerned = owners.chain(self.adders(object)).chain(self.table().iter().filter(may_add));
            for operator in concerned {
                if call.part.is_some() {
                    break;
                }
                footprint.add(&OperatorKey::Up(operator.name()), AccessMode::Read, AccessReason::Backend);
                if is_deletion || is_terminating(object) {
                    footprint.add(&OperatorKey::Known(operator.name()), AccessMode::Read, AccessReason::Backend);
                }
            }
            for operator in self.table().iter().filter(|it| self.presence.depends_on(it, id, object, objects)) {
                footprint.add(&OperatorKey::Known(operator.name()), AccessMode::Part, AccessReason::Backend);
                if reached.is_empty() && workload::is_ready_late(id) {
                    continue;
                }
                footprint.add(&OperatorKey::Up(operator.name()), AccessMode::Part, AccessReason::Backend);
                let awaits_it = |(id, other): &(&ObjectId, &Value)| {
                    !self.created.contains(id) && self.adders(other).any(|adder| adder == operator)
                };
                if operator.adds && !is_deletion {
                    for (other, _) in objects.iter().filter(awaits_it) {
                        footprint.merge(&conflicts::writing(other));
                    }
                }
            }
        }
        footprint
    }

    fn react(&mut self, write: &Write, objects: &Objects, reactions: &mut Reactions<'_>) {
        let Write { object: target, before, after: now } = write;
        let Some(strategy) = self.strategy.clone() else { return };
        let table = &strategy.surroundings.operators;
        self.presence.note(table, target, now, objects);
        self.created.extend(before.is_null().then(|| target.clone()));
        self.add_finalizers(target, now, objects, reactions);
        if is_terminating(now) && (!is_terminating(before) || finalizers(now) != finalizers(before)) {
            self.undone.remove(target);
            self.clear_finalizers(target, now, objects, reactions);
        }
        if table.iter().any(|operator| self.presence.depends_on(operator, target, now, objects)) {
            for (id, object) in objects.iter().filter(|(id, _)| *id != target) {
                self.add_finalizers(id, object, objects, reactions);
                if self.undone.remove(id) && is_terminating(object) {
                    self.clear_finalizers(id, object, objects, reactions);
                }
            }
        }
    }

    fn refusal(&self, held: &HeldCall, objects: &Objects, reads: &mut Footprint) -> Option<ControllerRefusal> {
        let (operator, target) = (self.sender(held, objects)?, &held.call.object);
        // What waited for the object may go at once.
        let holders =
            target.namespace.as_deref().map(known::namespace).into_iter().chain([known::definition_of(&target.kind)]);
        for holder in holders.filter(|holder| objects.get(holder).is_some_and(is_terminating)) {
            reads.merge(&conflicts::writing(&holder));
        }
        match self.presence.standing(operator, target, objects) {
            OperatorHealth::Down(why) => Some((503, format!("{} {why}", operator.name()?))),
            OperatorHealth::Up | OperatorHealth::Absent => None,
        }
    }

    fn note_release(&mut self, held: &HeldCall, refusal: Option<&ControllerRefusal>) {
        self.undone.extend(refusal.map(|_| held.call.object.clone()));
    }
}
