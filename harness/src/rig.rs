//! Brings a server, and any real programs, to the point where a subject's trials start.

use std::rc::Rc;

use applyrace_k3s::Programs;
use applyrace_scenarios::format::{ADMIN, Scope};
use applyrace_scenarios::{Manifest, Place};
use futures::future::LocalBoxFuture;
use serde_json::json;

use crate::actors::{self, Errors, Failure, Pace, Planned, Terraform, Venue, Workshop, gate_client};
use crate::change::{access_invariants, has_unknown_mappings, may_reuse_what_it_deletes, presupposes_aws_auth};
use crate::error::{Error, Result};
use crate::redact::Redactor;
use crate::runner::Runner;
use crate::server::Server;
use crate::server::known::AWS_AUTH;
use crate::stage::{Stage, located};
use crate::subject::{Driver, Subject};

pub(crate) struct Rig {
    pub(crate) server: Server,
    pub(crate) redactor: Redactor,
    client: kube::Client,
    programs: Programs,
    /// What the server is set up for.
    staged: Option<Staged>,
}

struct Staged {
    subject: Subject,
    stage: Stage,
    workshop: Option<Workshop>,
    caveats: Vec<String>,
}

impl Staged {
    fn runner<'a>(
        &'a self,
        server: &'a mut Server,
        client: &'a kube::Client,
        redactor: &'a mut Redactor,
    ) -> Runner<'a> {
        let Self { subject, stage, workshop, caveats } = self;
        Runner { subject, stage, workshop: workshop.as_ref(), caveats, server, client, redactor }
    }
}

impl Rig {
    pub(crate) fn new(server: Server, programs: Programs) -> Self {
        Self { server, redactor: Redactor::default(), client: gate_client(), programs, staged: None }
    }

    /// After work that was cut short.
    pub(crate) fn forget(&mut self) {
        self.staged = None;
    }

    pub(crate) async fn runner(&mut self, subject: &Subject) -> Result<Runner<'_>> {
        let staged = match self.staged.take() {
            // Replays of one schedule follow each other.
            Some(staged)
                if staged.subject.driver == subject.driver && staged.subject.strategy.is_same(&subject.strategy) =>
            {
                staged
            }
            other => self.stage(subject, other).await?,
        };
        Ok(self.staged.insert(staged).runner(&mut self.server, &self.client, &mut self.redactor))
    }

    /// Boxed, so that it is compiled once.
    fn stage<'a>(&'a mut self, subject: &'a Subject, previous: Option<Staged>) -> LocalBoxFuture<'a, Result<Staged>> {
        Box::pin(self.stage_unboxed(subject, previous))
    }

    async fn stage_unboxed(&mut self, subject: &Subject, previous: Option<Staged>) -> Result<Staged> {
        subject.check_commands()?;
        let stage = Stage::new(&subject.strategy, &self.server.kinds)?;
        let setup = |stage: &Stage| {
            stage
                .manifests
                .iter()
                .map(|(_, manifest)| (manifest.object.clone(), manifest.manager.clone()))
                .collect::<Vec<_>>()
        };
        // A scenario's strategies mostly share their set-up.
        if previous.is_none_or(|previous| previous.workshop.is_some() || setup(&previous.stage) != setup(&stage)) {
            self.redactor = Redactor::default();
            stage.manifests.iter().for_each(|(target, manifest)| self.redactor.learn(target, &manifest.object));
            self.server.clear().await?;
            self.server.apply(&stage.manifests, &stage.kinds).await?;
            self.server.keep().await?;
        }
        let mut staged = Staged { subject: subject.clone(), stage, workshop: None, caveats: Vec::new() };
        self.server.keeps_uids = subject.driver != Driver::BuiltIn;
        if subject.runs_programs() {
            self.server.reset().await?;
            staged.workshop = Some(Workshop::open(subject, &self.server.link, &self.programs).await?);
            self.run_preparations(&staged).await?;
            self.run_terraform(&mut staged).await?;
        }
        Ok(staged)
    }

    /// Runs something outside any trial, and keeps what it writes as a part of the set-up.
    async fn aside<'a, T: 'a, F: Future<Output = Result<T, Errors>> + 'a>(
        &'a mut self,
        staged: &'a Staged,
        work: impl FnOnce(Venue<'a>) -> F,
    ) -> Result<Result<T, Errors>> {
        staged.runner(&mut self.server, &self.client, &mut self.redactor).prepare(work).await
    }

    fn refused(&self, staged: &Staged, what: &str, errors: &Errors, help: &str) -> Error {
        let lines: String = errors
            .iter()
            .map(|(place, failure)| {
                format!("\n  {}{failure}", if place.is_empty() { String::new() } else { format!("{place}: ") })
            })
            .collect();
        let lines = self.redactor.clean(&staged.workshop.iter().fold(lines, |lines, workshop| workshop.scrub(&lines)));
        if errors.iter().any(|(_, failure)| matches!(failure, Failure::Flaw(_))) {
            return Error::Program(format!("{what}:{lines}"));
        }
        let place = if matches!(staged.subject.driver, Driver::Change(_)) {
            Place::file(&staged.subject.engine().to_string())
        } else {
            staged.subject.strategy.place()
        };
        place.error(format!("{what}:{lines}"), help).into()
    }

    async fn run_preparations(&mut self, staged: &Staged) -> Result<()> {
        for words in &staged.stage.plan().prepare {
            let ran = self
                .aside(staged, |venue| async move {
                    actors::run_command(&mut venue.thread("set-up", ADMIN), words, Pace::Eager)
                        .await
                        .map_err(|f| vec![(String::new(), f)])
                })
                .await?;
            ran.map_err(|errors| {
                self.refused(
                    staged,
                    "a command under `prepare` failed",
                    &errors,
                    "mend the command, or the set-up that it needs",
                )
            })?;
        }
        Ok(())
    }

    async fn run_terraform(&mut self, staged: &mut Staged) -> Result<()> {
        let Some(terraform) = staged.workshop.as_ref().and_then(|workshop| workshop.terraform.as_ref()) else {
            return Ok(());
        };
        self.redactor.hide(terraform.seat.secret());
        let is_change = matches!(staged.subject.driver, Driver::Change(_));
        let mut is_supplied = false;
        while let Err(errors) = self
            .aside(staged, |venue| async move { terraform.apply_before(&mut venue.thread_of_first_actor()).await })
            .await?
        {
            let lacks_aws_auth =
                errors.iter().any(|(_, failure)| failure.to_string().contains("\"aws-auth\" does not exist"));
            if !is_change || !lacks_aws_auth || std::mem::replace(&mut is_supplied, true) {
                let help = "it must apply to an empty cluster; give whatever it presupposes with --setup";
                return Err(self.refused(staged, "the configuration before the change does not apply", &errors, help));
            }
            self.supply_aws_auth(&staged.stage).await?;
        }
        self.add(&staged.subject.strategy.twin_additions, &staged.stage).await?;
        terraform.keep(None);
        let first = self.first_plan(staged, terraform).await?;
        let mut caveats = terraform.sandbox.caveats().to_vec();
        terraform.keep(first.clone());
        for change in first.iter().flat_map(|first| first.plan.changes()) {
            self.redactor.hide_marked(&change.before, &change.before_sensitive);
            self.redactor.hide_marked(&change.after, &change.after_sensitive);
        }
        if let (Driver::Change(change), Some(first)) = (&staged.subject.driver, first) {
            if presupposes_aws_auth(&first.plan) && self.server.get(&AWS_AUTH).await?.is_null() {
                self.supply_aws_auth(&staged.stage).await?;
                is_supplied = true;
            }
            caveats.extend(is_supplied.then(|| {
                "an empty kube-system/aws-auth was supplied, as the configuration presupposes one".to_owned()
            }));
            let unknown =
                "aws-auth's new data is unknown in the plan, so a principal dropped on purpose counts as an outage";
            caveats.extend(has_unknown_mappings(&first.plan).then(|| unknown.to_owned()));
            let is_idle = first.plan.changes().iter().all(|change| change.phases().next().is_none());
            caveats
                .extend(is_idle.then(|| {
                    "the plan creates, updates and destroys nothing, so there was no order to try".to_owned()
                }));
            caveats.extend(change.caveats.iter().cloned());
            let mut strategy = staged.subject.strategy.clone();
            strategy
                .plan
                .invariants
                .extend(access_invariants(&*self.server.get(&AWS_AUTH).await?, &first.plan).map_err(Error::Program)?);
            staged.stage = Stage::new(&strategy, &self.server.kinds)?;
            staged.stage.has_prompt_controllers = !may_reuse_what_it_deletes(&first.plan);
        }
        staged.caveats = caveats;
        Ok(())
    }

    async fn first_plan(&mut self, staged: &Staged, terraform: &Terraform) -> Result<Option<Rc<Planned>>> {
        let scope = staged
            .stage
            .plan()
            .actors
            .values()
            .next()
            .and_then(|actor| actor.applies.first().copied())
            .unwrap_or(Scope::All);
        let planned = self
            .aside(staged, |venue| async move {
                terraform.plan(&mut venue.thread_of_first_actor(), "first", scope, Pace::Eager).await
            })
            .await?;
        planned.map_err(|errors| {
            let help = match errors.iter().any(|(_, failure)| failure.to_string().contains("Unauthorized")) {
                true => "the principal of --as must be mapped in aws-auth before the change",
                false => {
                    "mend it; give variables with --var-file, and CRDs or objects that it presupposes with --setup"
                }
            };
            self.refused(staged, "the configuration does not plan", &errors, help)
        })
    }

    async fn supply_aws_auth(&mut self, stage: &Stage) -> Result<()> {
        let manifest =
            Manifest { object: AWS_AUTH.manifest(json!({})), manager: None, place: Place::file("the set-up") };
        self.add(&[manifest], stage).await
    }

    async fn add(&mut self, manifests: &[Manifest], stage: &Stage) -> Result<()> {
        self.server.apply(&located(manifests, &stage.kinds)?, &stage.kinds).await?;
        self.server.keep().await
    }
}
