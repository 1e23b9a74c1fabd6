//! The harness's own hand on the API server: looking, setting up, and putting things back.

mod barrier;
mod definitions;
mod journal;
mod kinds;
pub(crate) mod known;
mod link;
mod round_trips;
mod setup;
mod view;

use std::sync::Arc;

use http::Method;
use serde_json::Value;

use self::barrier::Barriers;
use self::journal::Journal;
pub(crate) use self::kinds::{Kind, Kinds, PINNED, Target, Unresolved, cloud_definition, kind};
pub(crate) use self::link::{Answer, Link};
pub use self::round_trips::RoundTrips;
pub(crate) use self::round_trips::timed;
use self::view::View;
use crate::error::Result;
use crate::json;

pub(crate) struct Server {
    pub(crate) link: Link,
    /// What the server has before any set-up.
    pub(crate) kinds: Kinds,
    /// A saved plan may hold an object's UID, so a reset then updates where it can, and lets generations grow.
    pub(crate) keeps_uids: bool,
    pub(crate) round_trips: RoundTrips,
    view: View,
    barriers: Barriers,
    /// Undoes the trial.
    trial: Journal,
    /// Undoes the set-up.
    setup: Journal,
}

impl Server {
    pub(crate) async fn connect(client: kube::Client) -> Result<Self> {
        let link = Link::new(client);
        let kinds = link.discover().await?;
        let barriers = Barriers::install(&link).await?;
        let mut server = Self {
            link,
            kinds,
            keeps_uids: false,
            round_trips: RoundTrips::default(),
            view: View::default(),
            barriers,
            trial: Journal::default(),
            setup: Journal::default(),
        };
        let access_entries = known::definition_of(&known::ACCESS_ENTRY);
        server.link.apply(&access_entries, &cloud_definition("AccessEntry")).await?.expect_success()?;
        server.settle_definition(&access_entries).await?;
        server.kinds.add(known::ACCESS_ENTRY.clone());
        Ok(server)
    }

    /// Remembers what a write is about to change, and returns those objects.
    pub(crate) async fn before_write(&mut self, target: &Target) -> Result<Vec<Target>> {
        let mut changed = match target.name {
            Some(_) => vec![target.clone()],
            None => self.members(target).await?,
        };
        // The server itself deletes a CRD's objects.
        for definition in changed.clone().iter().filter(|target| target.is(&known::DEFINITION)) {
            if let Some(kind) = Kind::of_definition(&*self.get(definition).await?) {
                changed.extend(self.members(&Target::all(&Arc::new(kind), None)).await?);
            }
        }
        for object in &changed {
            let original = if self.trial.knows(object) { Arc::default() } else { self.get(object).await? };
            self.trial.touch(object, original);
        }
        Ok(changed)
    }

    /// Waits until admission has seen every write so far that bears on `target`.
    pub(crate) async fn before_admission(&mut self, method: &Method, target: &Target) -> Result<()> {
        timed(&mut self.round_trips.barriers, self.barriers.before_admission(&self.link, method, target)).await
    }

    /// Takes note of a write that the server answered.
    pub(crate) async fn after_write(&mut self, target: &Target, effect: Written<'_>) -> Result<()> {
        if matches!(effect, Written::Nothing) {
            return Ok(());
        }
        if target.name.is_some() {
            // A generated name is known only now.
            self.trial.touch(target, Arc::default());
        }
        self.note(target, effect).await
    }

    async fn note(&mut self, target: &Target, effect: Written<'_>) -> Result<()> {
        self.view.record(target, effect);
        self.barriers.written(target);
        if target.is(&known::DEFINITION) {
            self.settle_definition(target).await?;
        } else if !target.kind.is_built_in() {
            let definition = known::definition_of(&target.kind);
            if json::is_terminating(&*self.get(&definition).await?) {
                self.settle_definition(&definition).await?;
            }
        }
        Ok(())
    }

    /// Waits until the authorizer has seen every RBAC write so far.
    pub(crate) async fn before_authorization(&mut self) -> Result<()> {
        timed(&mut self.round_trips.barriers, self.barriers.before_authorization(&self.link)).await
    }

    async fn members(&mut self, set: &Target) -> Result<Vec<Target>> {
        Ok(json::items(&*self.get(set).await?).iter().map(|object| Target::of(&set.kind, object)).collect())
    }
}

/// What is known of an object after a write.
#[derive(Clone, Copy)]
pub(crate) enum Written<'a> {
    Nothing,
    Object(&'a Value),
    Gone,
    Unknown,
}

impl<'a> Written<'a> {
    /// Reads the answer to a write of a whole object.
    pub(crate) fn of(answer: &'a Answer, is_delete: bool) -> Self {
        let object = &answer.body;
        match answer.status {
            400..500 => Self::Nothing,
            200..300 if is_delete && object["kind"] == "Status" => Self::Gone,
            200..300 if json::uid(object).is_empty() => Self::Unknown,
            200..300 => match (json::is_terminating(object), is_delete) {
                (true, _) if is_held(object) => Self::Object(object),
                // A namespace outlasts its first DELETE even then, and a Pod does not.
                (true, true) => Self::Unknown,
                // The update that lets an object go removes it, and some kinds answer a DELETE with what it was.
                (true, false) | (false, true) => Self::Gone,
                (false, false) => Self::Object(object),
            },
            _ => Self::Unknown,
        }
    }
}

/// Whether a finalizer or a grace period keeps an object that is being deleted.
fn is_held(object: &Value) -> bool {
    let is_namespace = object["apiVersion"] == "v1" && object["kind"] == known::NAMESPACE.name;
    !json::finalizers(object).is_empty()
        || object["metadata"]["deletionGracePeriodSeconds"].as_i64().is_some_and(|seconds| seconds != 0)
        || (is_namespace && !json::items(&object["spec"]["finalizers"]).is_empty())
}
