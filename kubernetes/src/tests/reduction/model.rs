//! Small programs over a map of objects, to test the schedulers with no cluster. The footprints
//! are those of the API and the filters; only what each request then does is modelled.

use std::collections::BTreeMap;
use std::sync::Arc;

use applyrace_engine::api::{Access, Caller, Credential, Token};
use applyrace_engine::gate::add_conditions;
use applyrace_engine::gate::filters::faults;
use applyrace_engine::search::{
    AccessReason, Choice, ChoiceKind, Footprint, Scheduler, Step, StepName, Stop, Trace, TraceEvent, digest,
};
use applyrace_model::known::{self, AWS_AUTH};
use applyrace_model::{FaultEffect, ObjectId, Span, Time, Verb};

use crate::api::conflicts::{self, Facts, Lifecycle};
use crate::api::identity;
use crate::filters::eks_identity::Acceptance;

const PRINCIPAL: &str = "arn:aws:iam::1:role/runner";
const PORT: &str = "30080";

pub(super) fn object(name: &str) -> ObjectId {
    ObjectId::one(&known::CONFIG_MAP, Some("shop"), name)
}

fn label(name: String) -> conflicts::ObjectLabel {
    ("name".to_owned(), name)
}

pub(super) fn grant() -> ObjectId {
    ObjectId::one(&known::ROLE_BINDING, Some("shop"), "grant")
}

pub(super) fn access_entry() -> ObjectId {
    ObjectId::one(&known::ACCESS_ENTRY, None, "runner")
}

pub(super) fn policy() -> ObjectId {
    ObjectId::one(&known::POLICY_BINDING, None, "deny")
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Action {
    #[default]
    Get,
    /// Writes something that depends on all that its thread has seen.
    Put,
    /// The same, if the object is as the thread last read it. If not, the thread starts again.
    Swap,
    Delete,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Who {
    #[default]
    Admin,
    /// Allowed while the grant exists.
    User,
    /// Let in while its access entry or aws-auth exists, or by the token cache.
    Principal,
}

#[derive(Clone, Debug)]
pub(super) struct Request {
    pub(super) action: Action,
    pub(super) target: ObjectId,
    pub(super) sleep: Option<Span>,
    /// A gate rule refuses it while this exists.
    pub(super) unless: Option<ObjectId>,
    pub(super) owner: Option<ObjectId>,
    /// For a list: only the object with this name, which each object has as a label too.
    pub(super) selects: Option<String>,
    pub(super) fault: Option<FaultEffect>,
    /// The thread ends here if this fails or finds nothing.
    pub(super) is_vital: bool,
}

pub(super) fn request(action: Action, target: ObjectId) -> Request {
    Request { action, target, sleep: None, unless: None, owner: None, selects: None, fault: None, is_vital: false }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Thread {
    pub(super) who: Who,
    pub(super) after: Vec<usize>,
    pub(super) requests: Vec<Request>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Program {
    pub(super) objects: Vec<ObjectId>,
    pub(super) threads: Vec<Thread>,
    pub(super) limit: Option<usize>,
    /// An `always` invariant: one of these exists.
    pub(super) watched: Vec<ObjectId>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Outcome {
    pub(super) objects: BTreeMap<ObjectId, Vec<u64>>,
    pub(super) seen: Vec<Vec<Option<Vec<u64>>>>,
    pub(super) had_outage: bool,
}

#[derive(Clone, Default)]
struct Progress {
    next: usize,
    sent: u32,
    has_started: bool,
    due: Option<Time>,
    after: Vec<usize>,
}

struct Machine<'a> {
    program: &'a Program,
    outcome: Outcome,
    threads: Vec<Progress>,
    now: Time,
    is_cached: bool,
    is_cut_off: bool,
    faults_left: u32,
    /// Who holds the one node port.
    port: Option<ObjectId>,
}

impl Program {
    /// `ignored` is a kind of conflict to leave out.
    pub(super) fn play(
        &self,
        scheduler: &mut dyn Scheduler,
        ignored: Option<AccessReason>,
    ) -> (Trace, Result<Outcome, Stop>) {
        let objects =
            self.objects.iter().chain([&known::namespace("shop")]).map(|target| (target.clone(), Vec::new())).collect();
        let outcome = Outcome {
            objects,
            seen: vec![Vec::new(); self.threads.len()],
            had_outage: !self.watched.is_empty() && !self.watched.iter().any(|target| self.objects.contains(target)),
        };
        let threads = vec![Progress::default(); self.threads.len()];
        let mut machine = Machine {
            program: self,
            outcome,
            threads,
            now: Time::ZERO,
            is_cached: false,
            is_cut_off: false,
            faults_left: 1,
            port: None,
        };
        let mut trace = Trace::default();
        let ended = machine.run(scheduler, ignored, &mut trace);
        (trace, ended.map(|()| machine.outcome))
    }
}

fn choose(scheduler: &mut dyn Scheduler, trace: &mut Trace, name: String, kind: ChoiceKind) -> Result<u64, Stop> {
    let choice = Choice::new(kind, name, 1);
    let value = scheduler.choose(&choice)?;
    trace.choices.push((choice, value));
    Ok(value)
}

impl Machine<'_> {
    fn has(&self, target: &ObjectId) -> bool {
        self.outcome.objects.contains_key(target)
    }

    fn is_mapped(&self) -> bool {
        self.has(&access_entry()) || self.has(&AWS_AUTH)
    }

    fn pending(&self, index: usize) -> Option<&Request> {
        self.program.threads[index].requests.get(self.threads[index].next)
    }

    fn run(
        &mut self,
        scheduler: &mut dyn Scheduler,
        ignored: Option<AccessReason>,
        trace: &mut Trace,
    ) -> Result<(), Stop> {
        loop {
            let all = 0..self.threads.len();
            let running =
                all.clone().filter(|&index| self.threads[index].has_started && self.pending(index).is_some()).count();
            let mut ready = Vec::new();
            for index in all.clone() {
                let Some(request) = self.pending(index).cloned() else { continue };
                if self.program.threads[index].after.iter().any(|&other| self.pending(other).is_some()) {
                    continue;
                }
                if self.program.limit.is_some() && !self.threads[index].has_started {
                    ready
                        .extend((Some(running) < self.program.limit).then(|| (index, self.step(index, None, ignored))));
                    continue;
                }
                if let (Some(span), None) = (request.sleep, self.threads[index].due) {
                    let length = choose(
                        scheduler,
                        trace,
                        format!("sleep {index} {}", self.threads[index].sent),
                        ChoiceKind::Duration(span),
                    )?;
                    self.threads[index].due = Some(self.now + Time::millis(length));
                }
                ready.extend(
                    (self.threads[index].due <= Some(self.now))
                        .then(|| (index, self.step(index, Some(&request), ignored))),
                );
            }
            if ready.is_empty() {
                let Some(next) = self.threads.iter().filter_map(|thread| thread.due).min() else { return Ok(()) };
                self.now = next;
                continue;
            }
            let steps: Vec<Arc<Step>> = ready.iter().map(|(_, step)| step.clone()).collect();
            let (index, step) = ready.swap_remove(scheduler.step(&steps)?);
            let progress = &mut self.threads[index];
            (progress.after, progress.due, progress.has_started) = (vec![trace.events.len()], None, true);
            progress.sent += 1;
            trace.events.push(TraceEvent { step: step.clone(), at: self.now });
            if step.name.verb.is_some() {
                self.send(index, |kind| Ok(choose(scheduler, trace, format!("{kind:?} {}", step.name), kind)? == 1))?;
            }
        }
    }

    fn step(&self, index: usize, request: Option<&Request>, ignored: Option<AccessReason>) -> Arc<Step> {
        let (thread, progress) = (&self.program.threads[index], &self.threads[index]);
        let footprint = request.map_or(Footprint::of_start("actor"), |request| self.footprint(thread.who, request));
        let name = StepName {
            actor: "actor".to_owned(),
            operation: format!("{index:02}"),
            verb: request.map(|_| Verb::Get),
            object: request.map(|request| request.target.to_string()).unwrap_or_default(),
            fields: Vec::new(),
            occurrence: progress.sent + 1,
        };
        let after = if progress.sent == 0 {
            thread.after.iter().flat_map(|&other| self.threads[other].after.clone()).collect()
        } else {
            progress.after.clone()
        };
        Arc::new(Step::new(name, footprint.without(ignored), after))
    }

    fn footprint(&self, who: Who, request: &Request) -> Footprint {
        let Request { target, action, .. } = request;
        let facts = Facts {
            parameter_kinds: Vec::new(),
            selects: request.selects.clone().map(label),
            labels: if request.is_vital { None } else { target.name.clone().map(|name| vec![label(name)]) },
            principals_written: (*target == access_entry()).then(|| PRINCIPAL.to_owned()).into_iter().collect(),
            holds: self.port.iter().filter(|holder| target.covers(holder)).map(|_| PORT.to_owned()).collect(),
            asks_for: (*action == Action::Put && target.is(&known::SERVICE))
                .then(|| PORT.to_owned())
                .into_iter()
                .collect(),
            lifecycle: match (action, self.has(target)) {
                (Action::Delete, _) => Lifecycle::Ends,
                (_, true) => Lifecycle::Continues,
                (_, false) => Lifecycle::Begins,
            },
            reads_namespace: false,
        };
        let access = if *action == Action::Get { Access::Read } else { Access::Write };
        let mut footprint = conflicts::of_request(target, access, &facts);
        footprint.merge(&faults::footprint("actor", request.fault.as_slice()));
        if let Some(read) = &request.unless {
            footprint.include(&conflicts::reading(read), AccessReason::Rule);
        }

        let caller =
            if who == Who::User { Caller { user: "user".to_owned(), groups: Vec::new() } } else { identity::admin() };
        let token = Token {
            principal: PRINCIPAL.to_owned(),
            holder: String::new(),
            made: Time::ZERO,
            age: Time::ZERO,
            is_renewed: false,
        };
        let credential =
            if who == Who::Principal { Credential::Token(token) } else { Credential::Fixed(caller.clone()) };
        let stale = (who == Who::Principal && self.is_cached && !self.is_mapped()).then(|| caller.clone());
        let acceptance = Acceptance { fresh: Some(caller), stale, has_access_entry: self.has(&access_entry()) };
        footprint.merge(&acceptance.footprint(&credential, target.namespace.as_deref()));

        if access == Access::Write {
            if let Some(owner) = &request.owner {
                footprint.include(&conflicts::reading(owner), AccessReason::Owner);
            }
            let mut watched = Footprint::default();
            for target in &self.program.watched {
                watched.merge(&conflicts::reading(target));
            }
            add_conditions(&mut footprint, &[&watched]);
        }
        footprint
    }

    fn send(&mut self, index: usize, mut flag: impl FnMut(ChoiceKind) -> Result<bool, Stop>) -> Result<(), Stop> {
        let request = self.pending(index).unwrap().clone();
        let is_struck = !self.is_cut_off && request.fault.is_some() && self.faults_left > 0 && flag(ChoiceKind::Fault)?;
        self.faults_left -= u32::from(is_struck);
        self.is_cut_off |= is_struck && matches!(request.fault, Some(FaultEffect::Kill | FaultEffect::Outage(_)));
        let is_let_in = !is_struck
            && !self.is_cut_off
            && match self.program.threads[index].who {
                Who::Admin => true,
                Who::User => self.has(&grant()),
                Who::Principal => {
                    self.is_cached = self.is_mapped() || (self.is_cached && !flag(ChoiceKind::Lapse)?);
                    self.is_cached
                }
            };
        let answer = if is_let_in && !request.unless.as_ref().is_some_and(|target| self.has(target)) {
            self.serve(index, &request)
        } else {
            None
        };
        self.threads[index].next = match answer {
            None if request.action == Action::Swap => 0,
            None if request.is_vital => usize::MAX,
            _ => self.threads[index].next + 1,
        };
        self.outcome.seen[index].push(answer);
        self.outcome.had_outage |=
            !self.program.watched.is_empty() && !self.program.watched.iter().any(|target| self.has(target));
        Ok(())
    }

    fn serve(&mut self, index: usize, request: &Request) -> Option<Vec<u64>> {
        let target = &request.target;
        let is_admitted = target.namespace.as_deref() != Some("shop")
            || (self.has(&known::namespace("shop")) && !self.has(&policy()));
        let is_defined =
            target.kind.is_built_in() || *target == access_entry() || self.has(&known::definition_of(&target.kind));
        if !is_defined || (request.action != Action::Get && !is_admitted) {
            return None;
        }
        let has_owner = request.owner.as_ref().is_some_and(|owner| self.has(owner));
        let (objects, seen) = (&mut self.outcome.objects, &self.outcome.seen[index]);
        match request.action {
            Action::Get if target.name.is_some() => return objects.get(target).cloned(),
            Action::Get => {
                return Some(
                    objects
                        .iter()
                        .filter(|(member, _)| {
                            target.covers(member) && (request.selects.is_none() || request.selects == member.name)
                        })
                        .map(|member| digest(&member))
                        .collect(),
                );
            }
            Action::Delete => {
                objects.retain(|member, _| !target.covers(member));
                self.port.take_if(|holder| target.covers(holder));
            }
            Action::Swap if seen.last() != Some(&objects.get(target).cloned()) => return None,
            _ if target.is(&known::SERVICE) && self.port.get_or_insert(target.clone()) != target => return None,
            Action::Put | Action::Swap => {
                let read = seen.last().cloned().flatten().unwrap_or_default();
                objects.insert(target.clone(), read.into_iter().chain([digest(&(index, has_owner))]).collect());
            }
        }
        Some(Vec::new())
    }
}
