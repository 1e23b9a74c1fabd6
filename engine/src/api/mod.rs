//! The servers that actors send requests to. All that a trial knows of one is the trait [`Api`].

mod call;
mod classifier;
mod passthrough;
mod reply;
mod sending;

use std::rc::Rc;
use std::sync::Arc;

use applyrace_model::{ObjectId, Span, System, Time};
use applyrace_reports::FieldChange;
use async_trait::async_trait;
use serde_json::Value;

pub use self::call::{Access, Call, Caller, Credential, Token};
pub use self::classifier::{
    Answered, Awaited, Classifier, Classifiers, Continuation, Conversation, Discovery, Handling, ReadBehaviour, Sender,
    StepCall, never_deleted, never_ready,
};
pub use self::passthrough::{BoxError, Passthrough, Route, Streamed};
pub use self::reply::{Answer, BrokenRule, Reply};
pub use self::sending::{Sending, StatusUse};
use crate::error::{Error, Result};
use crate::history::{Exchange, Note, Write};
use crate::search::{Footprint, StepName};

/// An object, with its content.
pub type StoredObject = (ObjectId, Arc<Value>);

/// A question that the harness itself asks of an API. It is no step, and changes nothing.
#[derive(Clone, Debug)]
pub enum Query {
    /// The object or `null`; for a set, an array of its members.
    Object(ObjectId),
    /// Whether its deletion was asked for and has not finished.
    Terminating(ObjectId),
    /// Whether the credential would be accepted, if it were new.
    Accepts(System, Credential),
    /// Whether its holder may do this to the object.
    Allows(Credential, String, ObjectId),
    /// A number that is equal for two states that no client could tell apart.
    Digest(System),
}

impl Query {
    fn system(&self) -> System {
        match self {
            Self::Object(object) | Self::Terminating(object) | Self::Allows(.., object) => object.kind.system,
            Self::Accepts(system, _) | Self::Digest(system) => *system,
        }
    }
}

/// What a request did, for a report.
#[derive(Default)]
pub struct Description {
    /// "removes mapRoles"; empty if it wrote nothing.
    pub effect: String,
    /// The fields that the step changed.
    pub changes: Vec<FieldChange>,
}

/// A duration that is left to chance, such as how long a write takes to be seen everywhere.
pub struct OpenDuration {
    /// What takes that long. Schedules save the choice under these words.
    pub subject: String,
    /// The range that the scheduler picks from.
    pub span: Span,
}

/// Among a request's extensions: what the scheduler has picked for the call's [`OpenDuration`].
#[derive(Clone, Copy, Debug)]
pub struct PickedDuration(pub Time);

/// A server that actors send requests to, and that checkers read.
#[async_trait(?Send)]
pub trait Api {
    /// Whose objects it keeps.
    fn system(&self) -> System;

    /// The part of it that parses requests, and tells which of a program's calls are steps.
    fn classifier(&self) -> Rc<dyn Classifier>;

    /// What the call reads and writes. A conflict that is missed here lets the search prune a bug.
    /// The answer may depend only on what it lists as read.
    async fn footprint(&mut self, call: &Call) -> Result<Footprint>;

    /// A duration that the call's answer depends on, and that has not been picked yet.
    async fn open_duration(&mut self, _call: &Call) -> Result<Option<OpenDuration>> {
        Ok(None)
    }

    /// Carries the call out. Returns the reply, and the state before and after of each object that it changed.
    async fn send(&mut self, call: &Call) -> Result<(Reply, Vec<Write>)>;

    /// An error in the server's own form.
    fn refusal(&self, call: &Call, status: u16, message: &str, retry_after: Option<Time>) -> Reply;

    /// Reads objects for a checker or a filter. This is no step, and a missing object is `null`.
    async fn read(&mut self, query: &Query) -> Result<Arc<Value>>;

    /// Everything whose change could change the query's answer.
    fn reads(&self, query: &Query) -> Footprint;

    /// What a verdict has to say of this trial, such as why the real thing may have answered otherwise.
    fn notes(&self) -> Vec<Note> {
        Vec::new()
    }

    /// Makes the present state the one that every trial starts from.
    async fn snapshot(&mut self) -> Result<()>;

    /// Undoes every write since the snapshot, and returns the objects that were set up, as they now are.
    async fn restore(&mut self) -> Result<Vec<StoredObject>>;

    /// Waits until the server's caches have seen every write, ahead of a request that does not pass [`Self::send`].
    async fn catch_up(&mut self) -> Result<()> {
        Ok(())
    }

    /// The parts of an object, or of a request's body for it, that must reach no output.
    fn secrets<'v>(&self, _object: &ObjectId, _content: &'v Value) -> Vec<&'v Value> {
        Vec::new()
    }

    /// Says what a step did, for the explanation of a race.
    fn describe(&self, _step: &StepName, _exchange: &Exchange) -> Description {
        Description::default()
    }
}

/// The APIs of an experiment.
pub struct Apis<'a>(Vec<&'a mut (dyn Api + 'static)>);

impl<'a> Apis<'a> {
    /// Borrows the APIs for a run of trials.
    pub fn new(apis: Vec<&'a mut (dyn Api + 'static)>) -> Self {
        Self(apis)
    }

    pub(crate) fn reborrow(&mut self) -> Apis<'_> {
        Apis(self.iter_mut().collect())
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut (dyn Api + 'static)> {
        self.0.iter_mut().map(|api| &mut **api)
    }

    /// The API that keeps a system's objects.
    pub fn of(&mut self, system: System) -> Result<&mut (dyn Api + 'static)> {
        let found = self.iter_mut().find(|api| api.system() == system);
        found.ok_or_else(|| Error::Server(format!("nothing serves {system:?}")))
    }

    pub(crate) fn classifiers(&self) -> Classifiers {
        self.0.iter().map(|api| api.classifier()).collect()
    }

    /// Reads from the API that the query names.
    pub async fn read(&mut self, query: &Query) -> Result<Arc<Value>> {
        self.of(query.system())?.read(query).await
    }

    /// Everything whose change could change the query's answer.
    pub fn reads(&self, query: &Query) -> Footprint {
        self.0.iter().find(|api| api.system() == query.system()).map(|api| api.reads(query)).unwrap_or_default()
    }
}
