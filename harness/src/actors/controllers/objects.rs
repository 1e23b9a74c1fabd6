//! What the set-up and the trial have made, as it is now. No other object can concern a controller.

use std::collections::BTreeMap;
use std::sync::Arc;

use applyrace_model::json::{owner_references, text};
use applyrace_model::{Kind, Kinds, ObjectId};
use serde_json::Value;

use crate::api::Stored;

#[derive(Default)]
pub(super) struct Objects {
    all: BTreeMap<ObjectId, Arc<Value>>,
    /// The strategy's kinds, and those whose CRD came later.
    pub(super) kinds: Kinds,
}

impl Objects {
    pub(super) fn new(kinds: Kinds, set_up: &[Stored]) -> Self {
        let mut objects = Self { all: BTreeMap::new(), kinds };
        set_up.iter().for_each(|(id, object)| objects.store(id, object));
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
