//! Turns a subject into an [`Experiment`]: brings the server to where its trials start, and picks its filters,
//! actors and checkers. Nothing later asks what kind of subject it was.

mod access;
mod backends;
mod builder;
mod change;
mod cloud;
mod commands;
mod given;
mod of_change;
mod of_scenario;
mod reuse;
mod start;
mod subject;

use std::any::Any;
use std::rc::Rc;

use applyrace_engine::api::{Api, Apis};
use applyrace_engine::explore::Activity;
use applyrace_engine::history::Redactor;
use applyrace_engine::trial::{ApiWithParts, Experiment};
use applyrace_kubernetes::api::{Kubernetes, NoCluster};
use applyrace_kubernetes::strategy::Surroundings;
use applyrace_model::providers::is_in_cluster;
use applyrace_model::{BUILT_IN, Kinds, System, Tool};
use applyrace_programs::Programs;
use applyrace_reports::{Engine, Raced};
use applyrace_terraform::address;
use applyrace_terraform::fix::Undo;
use futures::future::LocalBoxFuture;
use serde_json::Value;

use self::builder::Builder;
pub use self::change::Change;
pub use self::given::Given;
use self::start::Start;
pub use self::subject::Subject;
pub(crate) use self::subject::{Amendment, SavedScope};
use crate::actors::terraform::{Terraform, Workspace};
use crate::error::Result;
use crate::relay::Answers;

type ManagedManifest = (Value, Option<String>);

/// What lasts from one subject to the next.
pub(crate) struct Setup {
    /// `None` until a subject has needed the control plane.
    pub(crate) kubernetes: Option<Kubernetes>,
    no_cluster: NoCluster,
    /// The APIs besides the cluster. They last only as long as the present subject.
    more_apis: Vec<Box<dyn ApiWithParts>>,
    pub(crate) redactor: Redactor,
    programs: Programs,
    /// The manifests that the server is set up with and their field managers, if it is set up with nothing else.
    /// A scenario's strategies mostly share them.
    loaded: Option<(Vec<ManagedManifest>, Surroundings)>,
    /// What the present subject's providers have made up.
    pub(crate) answers: Answers,
    ahead: Option<Ahead>,
    /// Of the last subject, if it was a change. Its other strategies and its fixes start there too.
    start: Option<Start>,
    /// It shares the redactor and the answers of another, which alone forgets them.
    is_helper: bool,
}

/// The workspace of a subject, made while the server starts. An error is kept for when the subject's turn comes.
pub(crate) struct Ahead(Subject, Result<Workspace>);

impl Ahead {
    pub(crate) async fn of(subject: &Subject, answers: &Answers, programs: &Programs) -> Option<Self> {
        let configuration = subject.configuration(subject.change.as_deref()?, answers);
        Some(Self(subject.clone(), Workspace::open(configuration, None, programs).await))
    }
}

/// An experiment whose trials can start.
pub(crate) struct Prepared {
    pub(crate) experiment: Experiment,
    /// For the benchmarks, which also run it with no gate.
    pub(crate) terraform: Option<Rc<Terraform>>,
    pub(crate) raced: Option<Raced>,
    /// Takes a candidate fix out of the working copy again.
    _undo: Option<Undo>,
}

impl Setup {
    pub(crate) fn new(programs: Programs) -> Self {
        let (kubernetes, more_apis, redactor, loaded, answers, ahead, start, is_helper) = Default::default();
        Self {
            kubernetes,
            no_cluster: NoCluster,
            more_apis,
            programs,
            redactor,
            loaded,
            answers,
            ahead,
            start,
            is_helper,
        }
    }

    /// For a further worker of the subject that `first` is turned to.
    pub(crate) fn helping(first: &Self) -> Self {
        Self {
            redactor: first.redactor.clone(),
            answers: first.answers.clone(),
            is_helper: true,
            ..Self::new(first.programs.clone())
        }
    }

    pub(crate) fn connect(&mut self, kubernetes: Kubernetes, ahead: Option<Ahead>) {
        (self.kubernetes, self.ahead) = (Some(kubernetes), ahead);
        self.forget();
    }

    /// The kinds that the server has of itself.
    pub(crate) fn own_kinds(&self) -> &Kinds {
        self.kubernetes.as_ref().map_or(&BUILT_IN, |kubernetes| &kubernetes.own_kinds)
    }

    /// Whether the cluster lacks a part of the last change's earlier configuration.
    pub(crate) fn has_fallen_back_in_cluster(&self) -> bool {
        let mut stored = self.start.iter().flat_map(|start| start.terraform.stored());
        stored.any(|resource| is_in_cluster(&address::resource_type(&resource)))
    }

    /// Forgets what the last subject's providers made up.
    pub(crate) fn turn_to(&mut self, subject: &Subject) {
        self.start.take_if(|start| !start.subject.starts_like(subject));
        if self.start.is_none() {
            self.answers = subject.answers();
        }
    }

    /// Serves one more API to the present subject.
    fn add_api(&mut self, api: impl ApiWithParts) {
        self.more_apis.push(Box::new(api));
    }

    /// The API of this type, if the present subject uses it.
    fn api<A: ApiWithParts>(&mut self) -> Option<&mut A> {
        self.more_apis.iter_mut().find_map(|api| (&mut **api as &mut dyn Any).downcast_mut())
    }

    fn serves(&self, system: System) -> bool {
        self.more_apis.iter().any(|api| api.system() == system)
    }

    pub(crate) fn apis(&mut self) -> Apis<'_> {
        // The cluster takes any unknown path for discovery, so it is asked last.
        let others = self.more_apis.iter_mut().map(|api| &mut **api as &mut dyn Api);
        let cluster: &mut dyn Api = match &mut self.kubernetes {
            Some(kubernetes) => kubernetes,
            None => &mut self.no_cluster,
        };
        Apis::new(others.chain([cluster]).collect())
    }

    /// Whether more workers can share the present subject's trials. Each would have other ids in an emulated account.
    pub(crate) fn can_share(&self) -> bool {
        self.more_apis.is_empty()
    }

    /// After work that was cut short.
    pub(crate) fn forget(&mut self) {
        (self.loaded, self.start) = (None, None);
    }

    /// For the benchmarks: how long one plain apply of each side of a change takes.
    pub(crate) async fn time_plain_applies(&mut self, change: Change) -> Result<std::time::Duration> {
        let subject = Subject::change(change.clone())?;
        let configuration = subject.configuration(&change, &self.answers);
        Builder::new(self, &subject, &mut |_| {}).await?.time_plain_applies(configuration).await
    }

    /// The future is boxed so that it is compiled once.
    pub(crate) fn prepare<'a>(
        &'a mut self,
        subject: &'a Subject,
        on_activity: &'a mut dyn FnMut(Activity),
    ) -> LocalBoxFuture<'a, Result<Prepared>> {
        Box::pin(async move {
            if let Some((start, change)) = self.start.clone().zip(subject.change.as_deref()) {
                let builder = Builder::resume(self, subject, start.terraform.environment(), on_activity)?;
                return of_change::prepare(builder, change, start).await;
            }
            let mut builder = Builder::new(self, subject, on_activity).await?;
            match (&subject.change, subject.engine) {
                (Some(change), _) => {
                    let start = Start::reach(&mut builder, change).await?;
                    of_change::prepare(builder, change, start).await
                }
                (None, Engine::Native) => of_scenario::prepare(builder).await,
                (None, Engine::Tofu) => of_scenario::prepare_twin(builder, Tool::Tofu).await,
                (None, Engine::Terraform) => of_scenario::prepare_twin(builder, Tool::Terraform).await,
            }
        })
    }
}
