//! Plans and applies with the real OpenTofu or Terraform.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::path::PathBuf;
use std::rc::Rc;

use applyrace_scenarios::format::Scope;
use applyrace_terraform::sandbox::{Leftover, Sandbox, WorkingCopy, leftover};
use applyrace_terraform::{Graph, Plan};
use serde_json::Value;

use super::program::{self, Exited, Expected, Launch, Pace, Seat, cannot};
use super::thread::Thread;
use super::{Attempt, Failure};
use crate::json::text;

/// Under a lower limit the tool would pick some of the order itself.
const WIDE: usize = 10_000;
/// `plan -detailed-exitcode`, when there is something to do.
const HAS_CHANGES: i32 = 2;

/// A saved plan.
pub(crate) struct Planned {
    pub(crate) file: PathBuf,
    json: Value,
    pub(crate) plan: Plan,
    expected: Expected,
}

/// The errors of a command, each with its resource's address, if it has one.
pub(crate) type Errors = Vec<(String, Failure)>;

pub(crate) struct Terraform {
    pub(crate) sandbox: Sandbox,
    pub(crate) before: Option<WorkingCopy>,
    pub(crate) after: WorkingCopy,
    pub(crate) seat: Seat,
    /// Such as `-destroy`.
    pub(crate) plan_flags: Vec<&'static str>,
    /// The user's address for each generated one.
    pub(crate) names: BTreeMap<String, String>,
    pub(crate) memory: RefCell<Memory>,
}

#[derive(Default)]
pub(crate) struct Memory {
    /// The state that every trial starts from.
    state: Option<Vec<u8>>,
    /// Planning takes twice as long as applying, so the first apply's plan is made once.
    first: Option<Rc<Planned>>,
    applied: Option<Rc<Planned>>,
    /// What the next plan holds, for each end state that has been seen.
    pub(crate) leftovers: HashMap<u64, Rc<Leftover>>,
}

fn alone(failure: Failure) -> Errors {
    vec![(String::new(), failure)]
}

impl Terraform {
    pub(crate) fn state(&self) -> Option<Vec<u8>> {
        std::fs::read(self.sandbox.state_file()).ok()
    }

    /// Makes the present state, and this plan, what every trial starts from.
    pub(crate) fn keep(&self, first: Option<Rc<Planned>>) {
        *self.memory.borrow_mut() = Memory { state: self.state(), first, ..Memory::default() };
    }

    pub(crate) fn reset(&self) -> std::io::Result<()> {
        let mut memory = self.memory.borrow_mut();
        memory.applied = None;
        match &memory.state {
            Some(state) => std::fs::write(self.sandbox.state_file(), state),
            None if self.sandbox.state_file().exists() => std::fs::remove_file(self.sandbox.state_file()),
            None => Ok(()),
        }
    }

    pub(crate) fn first_plan(&self) -> Option<Rc<Planned>> {
        self.memory.borrow().first.clone()
    }

    fn launch<'l>(
        &'l self,
        copy: &WorkingCopy,
        pace: Pace,
        arguments: impl IntoIterator<Item = OsString>,
    ) -> Launch<'l> {
        let mut command = copy.command();
        command.args(arguments);
        Launch { command, seat: &self.seat, pace, expected: None, is_admin: false }
    }

    async fn run(&self, thread: &mut Thread<'_>, launch: Launch<'_>) -> Result<Exited, Errors> {
        let exited = program::run(thread, launch).await.map_err(alone)?;
        if exited.status.success() || (exited.status.code() == Some(HAS_CHANGES) && !exited.stderr.contains("panic")) {
            return Ok(exited);
        }
        let events = exited.stdout.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let mut errors: Errors = events
            .filter(|event| event["diagnostic"]["severity"] == "error")
            .map(|event| self.error(&event["diagnostic"]))
            .collect();
        errors.sort_by_key(|(address, failure)| (address.clone(), failure.to_string()));
        if errors.is_empty() {
            return Err(alone(Failure::Flaw(self.sandbox.scrub(&format!(
                "the tool ended with {} and no diagnostic: {}",
                exited.status,
                exited.stderr.trim()
            )))));
        }
        Err(errors)
    }

    fn error(&self, diagnostic: &Value) -> (String, Failure) {
        let (address, summary, range) =
            (text(&diagnostic["address"]), text(&diagnostic["summary"]), &diagnostic["range"]);
        let place = match self.names.get(address) {
            Some(name) => name.clone(),
            None if address.is_empty() && range.is_object() => {
                format!("{}:{}", text(&range["filename"]), range["start"]["line"])
            }
            None => address.to_owned(),
        };
        let message = self.sandbox.scrub([summary, text(&diagnostic["detail"])].join(": ").trim_end_matches(": "));
        // A provider that was killed or crashed says nothing about the order.
        let is_crash = ["Plugin did not respond", "Request cancelled", "Plugin error"]
            .iter()
            .any(|words| summary.starts_with(words));
        (self.sandbox.scrub(&place), if is_crash { Failure::Flaw(message) } else { Failure::GaveUp(message) })
    }

    /// Brings the cluster and the state to where the change starts.
    pub(crate) async fn apply_before(&self, thread: &mut Thread<'_>) -> Result<(), Errors> {
        let Some(before) = &self.before else { return Ok(()) };
        let arguments = words(["apply", "-json", "-auto-approve", "-lock=false"]).chain(before.variable_arguments());
        self.run(thread, Launch { is_admin: true, ..self.launch(before, Pace::Eager, arguments) }).await.map(drop)
    }

    /// Whether there is anything to do.
    async fn save_plan(
        &self,
        thread: &mut Thread<'_>,
        name: &str,
        targets: Vec<OsString>,
        pace: Pace,
    ) -> Result<(PathBuf, bool), Errors> {
        let file = self.sandbox.dir().join(format!("{name}.tfplan"));
        let arguments =
            (words(["plan", "-json", "-lock=false", "-detailed-exitcode", &format!("-parallelism={WIDE}"), "-out"]))
                .chain([file.clone().into()])
                .chain(words(self.plan_flags.iter().copied()))
                .chain(self.after.variable_arguments())
                .chain(targets);
        let exited = self.run(thread, self.launch(&self.after, pace, arguments)).await?;
        Ok((file, !exited.status.success()))
    }

    /// Reads a saved plan. Its graph is worth the time only if it is to be applied in many orders.
    async fn show(&self, thread: &mut Thread<'_>, file: PathBuf) -> Result<Rc<Planned>, Errors> {
        let shown = self
            .run(thread, self.launch(&self.after, Pace::Eager, words(["show", "-json"]).chain([file.clone().into()])))
            .await?;
        let unreadable =
            |cause: &dyn std::fmt::Display| alone(Failure::Flaw(format!("cannot read the tool's plan: {cause}")));
        let plan = Plan::parse("the plan", shown.stdout.as_bytes()).map_err(|cause| unreadable(&cause))?;
        let json = serde_json::from_str(&shown.stdout).map_err(|cause| unreadable(&cause))?;
        let mut graph = None;
        if self.first_plan().is_none() && plan.changes().iter().flat_map(|change| change.phases()).count() > 2 {
            let drawn = self
                .run(
                    thread,
                    self.launch(&self.after, Pace::Eager, words(["graph", "-plan"]).chain([file.clone().into()])),
                )
                .await?;
            graph = Graph::parse("the graph", drawn.stdout.as_bytes()).ok().filter(|graph| graph.verify(&plan).is_ok());
        }
        Ok(Rc::new(Planned { file, json, expected: Expected::of(&plan, graph, &self.names), plan }))
    }

    /// `None` if there is nothing to do. A part of the graph is planned with `-target`.
    pub(crate) async fn plan(
        &self,
        thread: &mut Thread<'_>,
        name: &str,
        scope: Scope,
        pace: Pace,
    ) -> Result<Option<Rc<Planned>>, Errors> {
        let (file, has_changes) = self.save_plan(thread, name, Vec::new(), pace).await?;
        if !has_changes && self.first_plan().is_some() {
            return Ok(None);
        }
        let whole = self.show(thread, file).await?;
        let is_chosen = |change: &&applyrace_terraform::Change| {
            if scope == Scope::Destroys { change.action.destroys() } else { change.action.writes() }
        };
        let targets: Vec<OsString> = whole
            .plan
            .changes()
            .iter()
            .filter(is_chosen)
            .map(|change| format!("-target={}", change.address).into())
            .collect();
        if matches!(scope, Scope::All | Scope::IfFailed) {
            return Ok(Some(whole));
        } else if targets.is_empty() {
            return Ok(None);
        }
        let (file, _) = self.save_plan(thread, name, targets, pace).await?;
        self.show(thread, file).await.map(Some)
    }

    pub(crate) async fn apply(
        &self,
        thread: &mut Thread<'_>,
        planned: Rc<Planned>,
        limit: Option<usize>,
        pace: Pace,
    ) -> Result<(), Errors> {
        self.memory.borrow_mut().applied = Some(planned.clone());
        let arguments =
            words(["apply", "-json", "-lock=false", "-backup=-", &format!("-parallelism={}", limit.unwrap_or(WIDE))])
                .chain([planned.file.clone().into()]);
        let launch = Launch { expected: Some(&planned.expected), ..self.launch(&self.after, pace, arguments) };
        self.run(thread, launch).await.map(drop)
    }

    /// What the next plan would do.
    pub(crate) async fn leftover(&self, thread: &mut Thread<'_>) -> Attempt<Leftover> {
        let nothing = Leftover { from_cluster: Vec::new(), from_configuration: Vec::new() };
        let next = match self.save_plan(thread, "next", Vec::new(), Pace::Eager).await {
            Ok((_, false)) => return Ok(nothing),
            Ok((file, true)) => self.show(thread, file).await,
            Err(errors) => Err(errors),
        };
        let applied = self.memory.borrow().applied.clone().or(self.first_plan());
        match (next, applied) {
            (Ok(next), Some(applied)) => {
                let mut found = leftover(&applied.json, &next.json);
                for line in found.from_cluster.iter_mut().chain(&mut found.from_configuration) {
                    let named = self.names.iter().find_map(|(generated, name)| {
                        Some(format!("{name}:{}", line.strip_prefix(generated)?.strip_prefix(':')?))
                    });
                    *line = named.unwrap_or(line.clone());
                }
                Ok(found)
            }
            (Ok(_), None) => Err(cannot("compare two plans")(std::io::ErrorKind::NotFound.into())),
            (Err(errors), _) => match errors.iter().find(|(_, failure)| matches!(failure, Failure::Flaw(_))) {
                Some((_, flaw)) => Err(flaw.clone()),
                None => Ok(Leftover {
                    from_cluster: errors
                        .iter()
                        .map(|(place, error)| format!("{place}: the plan fails: {error}"))
                        .collect(),
                    ..nothing
                }),
            },
        }
    }
}

fn words<'w>(words: impl IntoIterator<Item = &'w str>) -> std::vec::IntoIter<OsString> {
    words.into_iter().map(OsString::from).collect::<Vec<_>>().into_iter()
}
