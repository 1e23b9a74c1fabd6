//! Turns a subject into an [`Experiment`]: brings the server to where its trials start, and picks its filters,
//! actors and checkers. Nothing later asks what kind of subject it was.

mod access;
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

use std::rc::Rc;

use applyrace_programs::Programs;
use applyrace_reports::Engine;
use applyrace_terraform::fix::Undo;
use applyrace_terraform::sandbox::Tool;
use futures::future::LocalBoxFuture;
use serde_json::Value;

use self::builder::Builder;
pub use self::change::Change;
pub use self::given::Given;
use self::start::Start;
pub(crate) use self::subject::Amendment;
pub use self::subject::Subject;
use crate::actors::relay::Answers;
use crate::actors::terraform::{Providers, Terraform, Workspace};
use crate::api::aws::Aws;
use crate::api::kubernetes::Kubernetes;
use crate::api::{Api, Apis};
use crate::error::Result;
use crate::explore::Activity;
use crate::history::Redactor;
use crate::strategy::Surroundings;
use crate::trial::Experiment;

type ManagedManifest = (Value, Option<String>);

/// What lasts from one subject to the next.
pub(crate) struct Setup {
    pub(crate) kubernetes: Kubernetes,
    /// While the present subject uses AWS.
    aws: Option<Aws>,
    pub(crate) redactor: Redactor,
    programs: Programs,
    /// The manifests that the server is set up with and their field managers, if it is set up with nothing else.
    /// A scenario's strategies mostly share them.
    loaded: Option<(Vec<ManagedManifest>, Surroundings)>,
    /// What the present subject's providers have made up.
    pub(crate) answers: Answers,
    ahead: Option<(Subject, Result<Workspace>)>,
    /// Of the last subject, if it was a change. Its other strategies and its fixes start there too.
    start: Option<Start>,
    /// It shares the redactor and the answers of another, which alone forgets them.
    is_helper: bool,
}

/// What can be done for a subject while the server starts.
#[derive(Default)]
pub(crate) struct Ahead {
    answers: Answers,
    workspace: Option<(Subject, Result<Workspace>)>,
}

impl Ahead {
    /// An error is kept for when the subject's turn comes.
    pub(crate) async fn of(subject: &Subject, answers: Answers, programs: &Programs) -> Self {
        let Some(change) = &subject.change else { return Self { answers, workspace: None } };
        let workspace = Workspace::open(start::configuration(change, subject, &answers), None, programs).await;
        Self { answers, workspace: Some((subject.clone(), workspace)) }
    }
}

/// An experiment whose trials can start.
pub(crate) struct Prepared {
    pub(crate) experiment: Experiment,
    /// For the benchmarks, which also run it with no gate.
    pub(crate) terraform: Option<Rc<Terraform>>,
    /// Takes a candidate fix out of the working copy again.
    _undo: Option<Undo>,
}

impl Setup {
    pub(crate) fn new(kubernetes: Kubernetes, programs: Programs, Ahead { answers, workspace }: Ahead) -> Self {
        Self {
            kubernetes,
            aws: None,
            programs,
            redactor: Redactor::default(),
            loaded: None,
            answers,
            ahead: workspace,
            start: None,
            is_helper: false,
        }
    }

    pub(crate) fn helping(self, redactor: Redactor) -> Self {
        Self { redactor, is_helper: true, ..self }
    }

    /// Forgets what the last subject's providers made up.
    pub(crate) fn turn_to(&mut self, subject: &Subject) {
        self.start.take_if(|start| !start.subject.starts_like(subject));
        if self.start.is_none() && self.ahead.as_ref().is_none_or(|(next, _)| !next.is_same(subject)) {
            self.answers = subject.answers();
        }
    }

    pub(crate) fn apis(&mut self) -> Apis<'_> {
        // Only AWS knows its own requests for sure, so it is asked first.
        let aws = self.aws.iter_mut().map(|aws| aws as &mut dyn Api);
        Apis::new(aws.chain([&mut self.kubernetes as &mut dyn Api]).collect())
    }

    /// Whether more workers can share the present subject's trials. Each would have other ids in its AWS account.
    pub(crate) fn can_share(&self) -> bool {
        self.aws.is_none()
    }

    /// After work that was cut short.
    pub(crate) fn forget(&mut self) {
        (self.loaded, self.start) = (None, None);
    }

    /// For the benchmarks: how long one plain apply of each side of a change takes.
    pub(crate) async fn time_plain_applies(&mut self, change: Change) -> Result<std::time::Duration> {
        let subject = Subject::change(change.clone())?.with_providers(Providers::Direct);
        let configuration = start::configuration(&change, &subject, &self.answers);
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
