//! What the set-up and the trial have made, as it is now. No other object can concern a controller.

use std::collections::BTreeMap;
use std::sync::Arc;

use applyrace_engine::api::{Call, StoredObject};
use applyrace_model::json::{owner_references, text};
use applyrace_model::{Kind, Kinds, ObjectId, Verb, known};
use serde_json::Value;

/// The server's own namespaces that people put things in.
const BUILT_IN_NAMESPACES: [&str; 2] = ["default", "kube-system"];

#[derive(Clone, Default)]
pub(super) struct Objects {
    all: BTreeMap<ObjectId, Arc<Value>>,
    /// The strategy's kinds, and those whose CRD came later.
    pub(super) kinds: Kinds,
    /// What pods may need, of all that the change makes or removes.
    pub(super) changing: Vec<ObjectId>,
}

impl Objects {
    pub(super) fn new(kinds: Kinds, changing: Vec<ObjectId>, set_up: &[StoredObject]) -> Self {
        let mut objects = Self { all: BTreeMap::new(), kinds, changing };
        for (id, object) in set_up.iter() {
            objects.store(id, object);
        }
        objects
    }

    pub(super) fn store(&mut self, id: &ObjectId, object: &Arc<Value>) {
        if object.is_null() {
            self.all.remove(id);
            return;
        }
        self.kinds.add(Kind::new(
            text(&object["apiVersion"]),
            text(&object["kind"]),
            &id.kind.plural,
            id.kind.namespaced,
        ));
        self.all.insert(id.clone(), object.clone());
    }

    pub(super) fn get(&self, id: &ObjectId) -> Option<&Value> {
        self.all.get(id).map(|object| &**object)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&ObjectId, &Value)> {
        self.all.iter().map(|(id, object)| (id, &**object))
    }

    pub(super) fn of_kind<'o>(&'o self, kind: &'o Arc<Kind>) -> impl Iterator<Item = (&'o ObjectId, &'o Value)> {
        let first = ObjectId { kind: kind.clone(), namespace: None, name: None };
        self.all.range(first..).take_while(move |(id, _)| id.is(kind)).map(|(id, object)| (id, &**object))
    }

    /// The objects that a write may change: its own, or all that go with a namespace or a CRD.
    pub(super) fn reached_by<'o>(&'o self, call: &'o Call) -> Vec<(&'o ObjectId, &'o Value)> {
        let target = &call.object;
        let holds_others = call.verb == Verb::Delete && (target.is(&known::NAMESPACE) || target.is(&known::DEFINITION));
        if !holds_others && target.name.is_some() {
            return self.all.get_key_value(target).map(|(id, object)| (id, &**object)).into_iter().collect();
        }
        let is_held = |id: &ObjectId| {
            let namespace = id.namespace.as_deref().map(known::namespace);
            namespace.into_iter().chain([known::definition_of(&id.kind)]).any(|holder| target.covers(&holder))
        };
        self.iter().filter(|(id, _)| target.covers(id) || (holds_others && is_held(id))).collect()
    }

    /// Visits every object, and the server's own namespaces, whose content is not known.
    pub(super) fn with_the_server_s_namespaces(&self, mut visit: impl FnMut(&ObjectId, &Value)) {
        for (id, object) in self.iter() {
            visit(id, object);
        }
        let own = BUILT_IN_NAMESPACES.into_iter().map(known::namespace);
        for id in own.filter(|id| self.get(id).is_none()) {
            visit(&id, &Value::Null);
        }
    }

    /// Each with the reference to it.
    pub(super) fn owners_of<'o>(
        &'o self,
        id: &'o ObjectId,
        object: &'o Value,
    ) -> impl Iterator<Item = (ObjectId, &'o Value)> {
        owner_references(object).iter().filter_map(|reference| {
            let kind = self.kinds.of_manifest(reference).ok()?;
            Some((ObjectId::one(kind, id.namespace.as_deref(), text(&reference["name"])), reference))
        })
    }
}
