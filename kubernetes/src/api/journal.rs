//! Remembers each object as it was before its first write, so that a trial leaves nothing for the next.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use applyrace_engine::api::StoredObject;
use applyrace_engine::error::Result;
use applyrace_model::json::{owner_references, uid};
use applyrace_model::known::{DEFINITION, NAMESPACE, POLICY_BINDING, RESOURCE_QUOTA};
use applyrace_model::{Kind, ObjectId};
use serde_json::{Value, json};

use super::restore::{lift, must_go, remove, restore};
use super::view::View;
use super::written::Written;

const MAX_FRUITLESS_PASSES: u32 = 3;

/// How an object whose spec was changed is put back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reset {
    /// A changed object is made again, so that its generation is the same in every trial.
    KeepingGenerations,
    /// A changed object is updated, since a saved plan may hold its UID.
    KeepingUids,
}

#[derive(Default)]
pub(super) struct Journal {
    /// Each object as it was before its first write; `null` if there was none.
    originals: BTreeMap<ObjectId, Arc<Value>>,
    touched: BTreeSet<ObjectId>,
}

/// The order of making objects. They are removed in the reverse order.
pub(super) fn rank(target: &ObjectId) -> usize {
    match target {
        _ if target.is(&DEFINITION) => 0,
        _ if target.is(&NAMESPACE) => 1,
        _ if target.is(&RESOURCE_QUOTA) => 3,
        _ if target.is(&POLICY_BINDING) => 4,
        _ => 2,
    }
}

impl Journal {
    pub(super) fn touched(&self) -> impl Iterator<Item = &ObjectId> {
        self.touched.iter()
    }

    /// `null` if there was none, or it was never written.
    pub(super) fn original(&self, target: &ObjectId) -> Arc<Value> {
        self.originals.get(target).cloned().unwrap_or_default()
    }

    fn touch(&mut self, target: &ObjectId, original: Arc<Value>) {
        self.originals.entry(target.clone()).or_insert(original);
        self.touched.insert(target.clone());
    }

    /// Remembers what a write is about to change, and returns those objects.
    pub(super) async fn before_write(&mut self, view: &mut View, target: &ObjectId) -> Result<Vec<StoredObject>> {
        let mut changed = match target.name {
            Some(_) => vec![target.clone()],
            None => view.members(target).await?,
        };
        // The server itself deletes a CRD's objects.
        for definition in changed.clone().iter().filter(|target| target.is(&DEFINITION)) {
            if let Some(kind) = Kind::of_definition(&*view.get(definition).await?) {
                changed.extend(view.members(&ObjectId::all(&Arc::new(kind), None)).await?);
            }
        }
        let mut before = Vec::new();
        for object in changed {
            let content = view.get(&object).await?;
            self.touch(&object, content.clone());
            before.push((object, content));
        }
        Ok(before)
    }

    /// Takes note of a write that the server answered.
    pub(super) async fn after_write(&mut self, view: &mut View, target: &ObjectId, effect: Written<'_>) -> Result<()> {
        if matches!(effect, Written::Nothing) {
            return Ok(());
        }
        if target.name.is_some() {
            // A generated name is known only now.
            self.touch(target, Arc::default());
        }
        view.after_write(target, effect).await
    }

    /// Hands its writes over to `earlier`, and starts anew from how that one's objects are now.
    pub(super) async fn hand_over(&mut self, view: &mut View, earlier: &mut Self) -> Result<()> {
        let own = std::mem::take(self);
        for target in own.touched() {
            earlier.touch(target, own.original(target));
        }
        for target in earlier.touched() {
            self.originals.insert(target.clone(), view.get(target).await?);
        }
        Ok(())
    }

    /// Undoes every write.
    pub(super) async fn undo(&mut self, view: &mut View, reset: Reset) -> Result<()> {
        const KEPT_ABSENT: usize = 10_000;
        if let Err(refusal) = self.roll_back(view, reset).await {
            // An admission policy of the set-up may forbid the way back. It is restored last.
            let bindings = self.before_write(view, &ObjectId::all(&POLICY_BINDING, None)).await?;
            if bindings.is_empty() {
                return Err(refusal);
            }
            for (binding, _) in &bindings {
                remove(view, binding).await?;
            }
            self.roll_back(view, reset).await?;
        }
        // Generated names would otherwise pile up over a long run.
        if self.originals.len() > KEPT_ABSENT {
            self.originals.retain(|_, original| !original.is_null());
            view.clear();
        }
        Ok(())
    }

    async fn roll_back(&mut self, view: &mut View, reset: Reset) -> Result<()> {
        let mut quotas = BTreeSet::new();
        for target in &self.touched {
            quotas.extend(view.quotas_of(target).await?);
        }
        for quota in &quotas {
            self.before_write(view, quota).await?;
            lift(view, quota).await?;
        }
        let mut fruitless = 0;
        while !self.touched.is_empty() {
            let mut touched: Vec<ObjectId> = self.touched.iter().cloned().collect();
            touched.sort_by_key(rank);
            for target in touched.iter().rev() {
                let (current, may_age) =
                    (view.get(target).await?, reset == Reset::KeepingUids || target.is(&DEFINITION));
                if !current.is_null() && must_go(&current, &self.original(target), may_age) {
                    remove(view, target).await?;
                }
            }
            let mut refused = Vec::new();
            for target in &touched {
                let original = self.original(target);
                match if original.is_null() { Ok(Value::Null) } else { restore(view, target, &original).await } {
                    Ok(restored) => {
                        self.touched.remove(target);
                        self.repoint_dependents(target, uid(&original), uid(&restored));
                    }
                    Err(refusal) => refused.push(refusal),
                }
            }
            // One may need what another holds until its turn, such as a port. And the server may have been writing it.
            fruitless = if refused.len() == touched.len() { fruitless + 1 } else { 0 };
            if let Some(refusal) = refused.pop()
                && fruitless == MAX_FRUITLESS_PASSES
            {
                return Err(refusal);
            }
        }
        Ok(())
    }

    /// An object that was made again has a new UID, which its dependents must name.
    fn repoint_dependents(&mut self, owner: &ObjectId, old: &str, new: &str) {
        if old == new {
            return;
        }
        for (target, original) in &mut self.originals {
            if target == owner {
                Arc::make_mut(original)["metadata"]["uid"] = json!(new);
            }
            if let Some(index) = owner_references(original).iter().position(|reference| reference["uid"] == old) {
                let metadata = &mut Arc::make_mut(original)["metadata"];
                metadata["ownerReferences"][index]["uid"] = json!(new);
                // The record of who owns the reference names it by that UID too.
                if let Some(owners) = metadata.get_mut("managedFields") {
                    *owners = serde_json::from_str(&owners.to_string().replace(old, new)).unwrap_or_default();
                }
                self.touched.insert(target.clone());
            }
        }
    }
}
