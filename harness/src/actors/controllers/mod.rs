//! Stand-ins for Kubernetes's controllers. Each reacts to a write with a chore, whose requests are
//! scheduled like any actor's.
//!
//! What a write sets off depends only on objects that its footprint reads, so two orders that the
//! search takes for the same set off the same chores.

mod namespaces;
mod owners;
mod workloads;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use applyrace_scenarios::format::Role;
use futures::FutureExt;
use futures::future::LocalBoxFuture;
use serde_json::Value;

use self::namespaces::Sweep;
use super::thread::Thread;
use super::{Attempt, Venue};
use crate::gate::Request;
use crate::json::{owner_references, text};
use crate::lobby::Visitor;
use crate::server::{Kinds, Target, kind};

/// The actor that the chores belong to.
pub(crate) const NAME: &str = "controllers";

pub(crate) type Chore<'a> = LocalBoxFuture<'a, Attempt>;

pub(crate) struct Controllers<'a> {
    venue: Venue<'a>,
    /// What the set-up and the trial have made, as it is now. No other object can concern a controller.
    objects: BTreeMap<Target, Arc<Value>>,
    /// The stage's kinds, and those whose CRD came later.
    kinds: Kinds,
    /// The namespaces being deleted.
    sweeps: HashMap<String, Sweep<'a>>,
    /// For each owner, the steps that removed its dependents.
    removals: HashMap<Target, Vec<usize>>,
    started: HashMap<String, u32>,
    chores: Vec<Chore<'a>>,
}

/// One object's change.
struct Change<'c> {
    target: &'c Target,
    before: &'c Value,
    now: &'c Value,
    position: usize,
    /// Whether a controller made it.
    is_own: bool,
}

impl<'a> Controllers<'a> {
    pub(crate) fn new<'s>(venue: Venue<'a>, staged: impl Iterator<Item = (&'s Target, &'s Arc<Value>)>) -> Self {
        let mut controllers = Self {
            kinds: venue.stage.kinds.clone(),
            venue,
            objects: BTreeMap::new(),
            sweeps: HashMap::new(),
            removals: HashMap::new(),
            started: HashMap::new(),
            chores: Vec::new(),
        };
        staged.for_each(|(target, object)| drop(controllers.store(target, object.clone())));
        controllers
    }

    fn store(&mut self, target: &Target, object: Arc<Value>) -> Arc<Value> {
        if object.is_null() {
            return self.objects.remove(target).unwrap_or_default();
        }
        self.kinds.add(kind(
            text(&object["apiVersion"]),
            text(&object["kind"]),
            &target.kind.plural,
            target.kind.namespaced,
        ));
        self.objects.insert(target.clone(), object).unwrap_or_default()
    }

    fn owners_of<'o>(&'o self, target: &'o Target, object: &'o Value) -> impl Iterator<Item = (Target, &'o Value)> {
        owner_references(object).iter().filter_map(|reference| {
            let kind = self.kinds.of_manifest(reference).ok()?;
            Some((Target::one(kind, target.namespace.as_deref(), text(&reference["name"])), reference))
        })
    }

    /// The owners of what a request writes, before it and after.
    pub(crate) fn owners(&self, request: &Request) -> Vec<Target> {
        if !request.is_write() {
            return Vec::new();
        }
        let written = self
            .objects
            .iter()
            .filter(|(target, _)| request.target.covers(target))
            .map(|(target, object)| (target, &**object));
        written
            .chain([(&request.target, &request.body)])
            .flat_map(|(target, object)| self.owners_of(target, object))
            .map(|(owner, _)| owner)
            .collect()
    }

    /// The chores that the step at `position` sets off.
    pub(crate) fn react(&mut self, changed: Vec<(Target, Arc<Value>)>, actor: &str, position: usize) -> Vec<Chore<'a>> {
        let befores: Vec<_> = changed.iter().map(|(target, now)| self.store(target, now.clone())).collect();
        for ((target, now), before) in changed.iter().zip(&befores) {
            let change = Change { target, before, now, position, is_own: actor == NAME };
            self.watch_namespaces(&change);
            self.watch_owners(&change);
            self.watch_workloads(&change);
        }
        std::mem::take(&mut self.chores)
    }

    /// A thread with a name that no other chore of the trial has.
    fn thread(&mut self, purpose: String, after: Vec<usize>) -> Thread<'a> {
        let count = self.started.entry(purpose.clone()).and_modify(|count| *count += 1).or_insert(1);
        let operation = if *count == 1 { purpose } else { format!("{purpose} ({count})") };
        Thread::new(
            self.venue.clone(),
            Visitor {
                actor: NAME.to_owned(),
                operation,
                role: Role::StandIn,
                is_prompt: self.venue.stage.has_prompt_controllers,
                apply: 0,
                after,
            },
        )
    }

    /// An object that has gone or changed meanwhile is no error to a controller: that write sets off its own chores.
    fn start(&mut self, chore: impl Future<Output = Attempt> + 'a) {
        self.chores.push(
            chore
                .map(|result| {
                    result.or_else(|failure| if failure.is(404) || failure.is(409) { Ok(()) } else { Err(failure) })
                })
                .boxed_local(),
        );
    }
}
