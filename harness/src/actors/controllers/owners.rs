//! Collects objects whose owners have gone, and carries out foreground and orphaning deletions.

use kube::api::{DeleteParams, Preconditions};
use serde_json::{Value, json};

use super::{Change, Controllers, NAME};
use crate::actors::Attempt;
use crate::actors::thread::Thread;
use crate::json::{finalizers, is_terminating, owner_references, uid};
use crate::server::Target;

const FOREGROUND: &str = "foregroundDeletion";
const ORPHAN: &str = "orphan";
/// Their controllers let go once no pod uses the volume, and no pod runs here.
const PROTECTIONS: [&str; 2] = ["kubernetes.io/pvc-protection", "kubernetes.io/pv-protection"];

fn is_held_by(object: &Value, finalizer: &str) -> bool {
    is_terminating(object) && finalizers(object).iter().any(|held| held == finalizer)
}

/// Whether the object keeps the dependent with this reference alive.
fn is_solid_owner(object: &Value, reference: &Value) -> bool {
    reference["uid"] == uid(object) && !is_held_by(object, FOREGROUND)
}

impl Controllers<'_> {
    fn dependents(&self, owner: &Value) -> Vec<(Target, bool)> {
        let reference = |object: &Value| {
            owner_references(object).iter().find(|r| r["uid"] == uid(owner)).map(|r| r["blockOwnerDeletion"] == true)
        };
        self.objects.iter().filter_map(|(target, object)| Some((target.clone(), reference(object)?))).collect()
    }

    pub(super) fn watch_owners(&mut self, change: &Change<'_>) {
        let Change { target, before, now, position, .. } = *change;
        let begins = |finalizer| is_held_by(now, finalizer) && !is_held_by(before, finalizer);
        if (now.is_null() && !before.is_null() && !is_held_by(before, FOREGROUND)) || begins(FOREGROUND) {
            for (dependent, _) in self.dependents(if now.is_null() { before } else { now }) {
                self.collect(&dependent, format!("collect {dependent}, after {target}"), position);
            }
        }
        if begins(FOREGROUND) {
            self.release_if_unblocked(target, position);
        }
        if begins(ORPHAN) {
            let (owner, owner_uid, dependents) = (target.clone(), uid(now).to_owned(), self.dependents(now));
            let mut thread = self.thread(format!("orphan the dependents of {target}"), vec![position]);
            self.start(async move {
                for (dependent, _) in &dependents {
                    drop_from(&mut thread, dependent, "ownerReferences", |reference| reference["uid"] == owner_uid)
                        .await?;
                }
                drop_from(&mut thread, &owner, "finalizers", |held| held == ORPHAN).await
            });
        }
        for protection in PROTECTIONS.into_iter().filter(|protection| begins(protection)) {
            self.release(target, protection, vec![position]);
        }

        // An object can also be given an owner that has already gone.
        let is_dangling = |(owner, reference): (Target, &Value)| {
            self.objects.get(&owner).is_none_or(|o| !is_solid_owner(o, reference))
        };
        if owner_references(now) != owner_references(before) && self.owners_of(target, now).any(is_dangling) {
            self.collect(target, format!("collect {target}"), position);
        }
        let left = self.owners_of(target, before).filter(|(_, reference)| {
            reference["blockOwnerDeletion"] == true && !owner_references(now).contains(reference)
        });
        for owner in left.map(|(owner, _)| owner).collect::<Vec<_>>() {
            self.release_if_unblocked(&owner, position);
        }
    }

    fn collect(&mut self, dependent: &Target, purpose: String, position: usize) {
        let (dependent, kinds) = (dependent.clone(), self.kinds.clone());
        let mut thread = self.thread(purpose, vec![position]);
        self.start(async move {
            let object = thread.get(&dependent).await?;
            let (mut dangling, mut is_awaited) = (Vec::new(), false);
            for reference in owner_references(&object) {
                // The real collector also leaves alone what it cannot look up.
                let Ok(kind) = kinds.of_manifest(reference) else { return Ok(()) };
                let owner = Target::one(kind, dependent.namespace.as_deref(), crate::json::text(&reference["name"]));
                let owner = thread.find(&owner).await?;
                if !is_solid_owner(&owner, reference) {
                    is_awaited |= reference["uid"] == uid(&owner);
                    dangling.push(reference);
                }
            }
            if dangling.is_empty() {
                return Ok(());
            }
            if dangling.len() < owner_references(&object).len() {
                return drop_from(&mut thread, &dependent, "ownerReferences", |reference| {
                    dangling.contains(&reference)
                })
                .await;
            }
            let same_object = Preconditions { uid: Some(uid(&object).to_owned()), resource_version: None };
            // An owner that waits for this object waits for its dependents too. With no policy given,
            // the server goes by the object's own finalizers.
            let has_policy = finalizers(&object).iter().any(|held| held == FOREGROUND || held == ORPHAN);
            let params = match (is_awaited, has_policy) {
                (true, _) => DeleteParams::foreground(),
                (false, true) => DeleteParams::default(),
                (false, false) => DeleteParams::background(),
            };
            thread.delete(&dependent, &params.preconditions(same_object)).await.map(drop)
        });
    }

    fn release_if_unblocked(&mut self, owner: &Target, position: usize) {
        let Some(object) = self.objects.get(owner).filter(|object| is_held_by(object, FOREGROUND)) else { return };
        let is_blocked = self.dependents(object).iter().any(|(_, blocks)| *blocks);
        self.removals.entry(owner.clone()).or_default().push(position);
        if !is_blocked {
            let after = self.removals.remove(owner).unwrap_or_default();
            self.release(owner, FOREGROUND, after);
        }
    }

    fn release(&mut self, target: &Target, finalizer: &'static str, after: Vec<usize>) {
        let target = target.clone();
        let mut thread = self.thread(format!("clear {finalizer} from {target}"), after);
        self.start(async move { drop_from(&mut thread, &target, "finalizers", |held| held == finalizer).await });
    }
}

/// Removes entries from a list in an object's metadata, reading it again if it changes meanwhile.
async fn drop_from(
    thread: &mut Thread<'_>,
    target: &Target,
    list: &str,
    is_dropped: impl Fn(&Value) -> bool,
) -> Attempt {
    loop {
        let metadata = thread.find(target).await?["metadata"].clone();
        if metadata.is_null() {
            return Ok(());
        }
        let kept: Vec<&Value> = crate::json::items(&metadata[list]).iter().filter(|entry| !is_dropped(entry)).collect();
        match thread
            .patch(target, &json!({"metadata": {"resourceVersion": metadata["resourceVersion"], list: kept}}), NAME)
            .await
        {
            Err(failure) if failure.is(409) => {}
            result => return crate::actors::api::tolerating(404, result).map(drop),
        }
    }
}
