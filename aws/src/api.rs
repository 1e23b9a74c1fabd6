//! An AWS account: an emulator, with EKS, IAM's decisions and the refusals that it lacks added here.

use std::rc::Rc;
use std::sync::Arc;

use applyrace_engine::actor::Actor;
use applyrace_engine::api::{Api, Call, Classifier, Description, OpenDuration, Query, Reply, StoredObject};
use applyrace_engine::checker::Checker;
use applyrace_engine::error::Result;
use applyrace_engine::gate::filters::Filter;
use applyrace_engine::history::{Exchange, Note, Write};
use applyrace_engine::search::{Footprint, StepName};
use applyrace_engine::trial::ApiWithParts;
use applyrace_kubernetes::strategy::ResolvedStrategy;
use applyrace_model::{Caveat, ReasonKind, System, Time};
use async_trait::async_trait;
use bytes::Bytes;
use serde_json::{Value, json};

use crate::action::{AwsAction, AwsProtocol};
use crate::classifier::AwsClassifier;
use crate::conflicts::{ReadPurpose, Touches};
use crate::eks::in_cluster::EksAccess;
use crate::eks::pod_identity::PodIdentities;
use crate::eks::{self, Eks, access};
use crate::emulator::Emulator;
use crate::ends::{Ends, KnownRead, Writes, answer_digest};
use crate::errors::{self, Refused};
use crate::inventory::{self, Inventory};
use crate::ledger::Ledger;
use crate::outline::ApplyOperation;
use crate::roles::Roles;
use crate::rules::{AccountParts, AwsRules, slow};
use crate::stalls::Stalls;
use crate::supply::{PlannedResource, Supplier};
use crate::terms::{AccountStage, Resumed, Sleeps, Unfinished};
use crate::{cbor, dns};

/// All that a trial changes outside the emulator.
#[derive(Clone)]
struct AccountState {
    inventory: Inventory,
    ledger: Ledger,
    roles: Roles,
    rules: AwsRules,
    supplier: Supplier,
    eks: Eks,
    writes: Writes,
}

/// The [`Api`] of one emulated AWS account.
pub struct Aws {
    /// Which apply is running.
    pub stage: AccountStage,
    cluster: EksAccess,
    pods: PodIdentities,
    emulator: Emulator,
    state: AccountState,
    saved: AccountState,
    stalls: Stalls,
    ends: Ends,
}

impl Aws {
    /// `strategy` is what EKS writes to the cluster under.
    pub fn new(emulator: Emulator, eks: Eks, strategy: Rc<ResolvedStrategy>) -> Self {
        let (inventory, ledger, roles, rules, supplier) = Default::default();
        let state = AccountState { inventory, ledger, roles, rules, supplier, eks, writes: Writes::default() };
        Self {
            stage: AccountStage::Seed,
            cluster: EksAccess(strategy),
            pods: PodIdentities::default(),
            emulator,
            saved: state.clone(),
            state,
            stalls: Stalls::default(),
            ends: Ends::default(),
        }
    }

    /// Gives the emulator back, for another change.
    pub fn into_emulator(self) -> Emulator {
        self.emulator
    }

    /// Lets what these resources name, and none of them makes, be supplied.
    pub fn expect(&mut self, resources: &[PlannedResource<'_>]) {
        self.state.supplier.expect(resources);
        self.saved.supplier.expect(resources);
    }

    /// Says whether the raced configuration has the user's sleeps.
    pub fn set_sleeps(&mut self, sleeps: Sleeps) {
        (self.state.rules.sleeps, self.saved.rules.sleeps, self.pods.sleeps) = (sleeps, sleeps, sleeps);
    }

    /// The rules, with the parts of the account that they consult for a call.
    fn rules_for<'a>(&'a mut self, action: &'a AwsAction) -> (&'a mut AwsRules, AccountParts<'a>) {
        let AccountState { rules, roles, ledger, .. } = &mut self.state;
        (rules, AccountParts { place: &action.place, roles, ledger, emulator: &mut self.emulator })
    }

    async fn refusal_of(&mut self, call: &Call, action: &AwsAction, is_resumed: bool) -> Result<Option<Refused>> {
        if !is_resumed && let Some(denial) = self.state.roles.refusal(action, &mut self.emulator).await? {
            return Ok(Some(denial));
        }
        let (rules, mut account) = self.rules_for(action);
        rules.refusal(call, action, &mut account).await
    }

    /// A number that is the same for two ends of which a plan would read the same.
    async fn end(&mut self) -> Result<usize> {
        let mut known = None;
        for (position, reads) in self.ends.after(self.state.writes) {
            if self.answers_as_before(&reads).await? {
                known = Some(position);
                break;
            }
        }
        self.stalls.clear();
        Ok(self.ends.arrive(known, self.state.writes))
    }

    async fn answers_as_before(&mut self, reads: &[KnownRead]) -> Result<bool> {
        for (call, answer) in reads {
            let Some(action) = AwsAction::in_request(&call.request) else { return Ok(false) };
            if answer_digest(&self.carry_out(call, action).await?) != *answer {
                return Ok(false);
            }
        }
        Ok(true)
    }

    async fn carry_out(&mut self, call: &Call, action: &AwsAction) -> Result<Result<http::Response<Bytes>, Refused>> {
        let is_resumed = call.request.extensions().get::<Resumed>().is_some();
        if self.stalls.is_in_vain(action.digest()) {
            return Ok(Err(Refused::not_emulated(format!(
                "the emulator never gives {} the answer that is waited for",
                action.title()
            ))));
        }
        let AccountState { ledger, supplier, .. } = &mut self.state;
        supplier.provide_for(action, ledger, &mut self.emulator).await?;
        if action.name == "GetRole" && action.get("RoleName") == action.principal.role() {
            supplier.provide_role(&action.principal.arn, &action.place, ledger, &mut self.emulator).await?;
        }
        if self.stage == AccountStage::Change
            && let Some(refused) = self.refusal_of(call, action, is_resumed).await?
        {
            return Ok(Err(refused));
        }
        let caller = ApplyOperation::of(&call.request).filter(|_| self.stage == AccountStage::Change);
        if action.service == "eks" {
            let AccountState { eks, supplier, .. } = &mut self.state;
            let request = eks::EksRequest { action, body: call.request.body(), stage: self.stage, is_resumed, caller };
            return eks.serve(&request, supplier, &mut self.emulator).await;
        }
        // The emulator hears of a slow operation only at its end.
        if let Some(span) =
            caller.filter(|_| !is_resumed).and_then(|it| slow::span_of(action, it, self.state.eks.timing))
        {
            let mut begun = http::Response::new(Bytes::new());
            begun.extensions_mut().insert(Unfinished::Takes(span));
            return Ok(Ok(begun));
        }
        let as_json = (action.protocol == AwsProtocol::Cbor).then(|| cbor::as_json_request(&call.request, action));
        let response = self.emulator.send(as_json.as_ref().unwrap_or(&call.request), action).await?;
        // This is how moto's router says that it has no such call.
        let is_unrouted = |it: &http::Response<Bytes>| {
            [404, 405].contains(&it.status().as_u16())
                && (it.body().starts_with(b"<!doctype") || it.body().starts_with(b"Not yet"))
        };
        // Every error of AWS's has a code, in XML or in JSON. Of one that says 404, the status is all that is read.
        let has_no_code = |it: &http::Response<Bytes>| {
            let is_prose = it.body().trim_ascii_start().first().is_some_and(|first| !b"<{".contains(first));
            it.status().is_client_error() && it.status() != 404 && is_prose
        };
        let lack = || Refused::not_emulated(format!("the emulator lacks {}", action.title()));
        Ok(response.filter(|it| !is_unrouted(it) && !has_no_code(it)).ok_or_else(lack))
    }
}

impl ApiWithParts for Aws {
    fn actors(&self) -> Vec<Box<dyn Actor>> {
        vec![Box::new(self.cluster.clone()), Box::new(self.pods.clone())]
    }

    fn filters(&self) -> Vec<Box<dyn Filter>> {
        vec![Box::new(self.pods.clone())]
    }

    fn checkers(&self) -> Vec<Box<dyn Checker>> {
        vec![Box::new(self.pods.clone()), Box::new(self.state.rules.leftovers.clone())]
    }
}

#[async_trait(?Send)]
impl Api for Aws {
    fn system(&self) -> System {
        System::Aws
    }

    fn classifier(&self) -> Rc<dyn Classifier> {
        Rc::new(AwsClassifier)
    }

    async fn footprint(&mut self, call: &Call) -> Result<Footprint> {
        let Some(action) = AwsAction::in_request(&call.request) else { return Ok(Footprint::default()) };
        let purpose = call.request.extensions().get().copied().unwrap_or_default();
        let mut footprint = Touches::of(action, purpose, &self.state.ledger).footprint;
        footprint.merge(&self.state.eks.footprint(action, call.request.extensions().get::<Resumed>().is_some()));
        if call.is_write() {
            footprint.merge(&inventory::writing(action));
            if action.service == "eks" || access::deleted_role(&self.state.eks, action).is_some() {
                footprint.merge(&inventory::writing_kind(&eks::cluster_access().kind));
            }
        }
        if self.stage == AccountStage::Change {
            footprint.merge(&self.state.roles.footprint(action, &mut self.emulator).await?);
            let (rules, mut account) = self.rules_for(action);
            footprint.merge(&rules.footprint(call, action, &mut account).await?);
        }
        Ok(footprint)
    }

    async fn open_duration(&mut self, call: &Call) -> Result<Option<OpenDuration>> {
        let Some(action) = AwsAction::in_request(&call.request).filter(|_| self.stage == AccountStage::Change) else {
            return Ok(None);
        };
        let (rules, mut account) = self.rules_for(action);
        rules.open_duration(call, action, &mut account).await
    }

    async fn send(&mut self, call: &Call) -> Result<(Reply, Vec<Write>)> {
        let Some(action) = AwsAction::in_request(&call.request) else { return Ok((Reply::Refused, Vec::new())) };
        let deleted_role = access::deleted_role(&self.state.eks, action);
        let may_change_access = action.service == "eks" && call.is_write() || deleted_role.is_some();
        let access_before = may_change_access.then(|| Arc::new(access::access(&self.state.eks)));
        let carried_out = self.carry_out(call, action).await?;
        if call.is_write() {
            self.ends.note_write();
        } else {
            self.ends.note_read(action.digest(), call, &carried_out);
        }
        for (made_by, name) in self.state.supplier.newly_made.drain(..) {
            self.state.inventory.note_supplied(&made_by, name);
        }
        let mut response = match carried_out {
            Ok(response) => response,
            Err(refused) => return Ok((refused.reply_to(action), Vec::new())),
        };
        let is_unfinished = response.extensions().get::<Unfinished>().is_some();
        if response.status().is_success() && !is_unfinished {
            let (stage, (rules, mut account)) = (self.stage, self.rules_for(action));
            rules.learn(call, action, response.body(), stage, &mut account).await?;
        }
        let (state, mut writes) = (&mut self.state, Vec::new());
        if response.status().is_success() && call.is_write() {
            let places = Touches::of(action, ReadPurpose::Write, &state.ledger).places;
            state.ledger.learn(action, response.body(), &places);
            state.roles.learn(action, self.stage != AccountStage::Seed);
            state.eks.note_compute(action);
            if let Some(role) = &deleted_role {
                access::orphan_entries(&mut state.eks, role);
            }
            state.writes.add(action, &call.request);
            self.stalls.clear();
            writes = if is_unfinished {
                state.inventory.unchanged(action)
            } else {
                state.inventory.record(action, response.body())
            };
            if let Some(before) = access_before {
                writes.push(Write {
                    object: eks::cluster_access(),
                    before,
                    after: Arc::new(access::access(&state.eks)),
                });
            }
        } else if response.status().is_success() {
            state.ledger.notice(action, response.body());
        }
        dns::skip_wait(&mut response, &call.request, action);
        Ok((errors::reply(response, action), writes))
    }

    fn refusal(&self, call: &Call, status: u16, message: &str, _: Option<Time>) -> Reply {
        AwsAction::in_request(&call.request)
            .map_or(Reply::Refused, |it| Refused::new(status, "Refused", message).reply_to(it))
    }

    async fn read(&mut self, query: &Query) -> Result<Arc<Value>> {
        Ok(Arc::new(match query {
            Query::Object(object) if *object == eks::cluster_access() => access::access(&self.state.eks),
            Query::Object(object) => return Ok(self.state.inventory.get(object)),
            Query::Digest(_) => json!(self.end().await?),
            // An object is there or it has gone, and a credential of the cluster's means nothing to AWS.
            Query::Terminating(_) | Query::Accepts(..) | Query::Allows(..) => false.into(),
        }))
    }

    fn reads(&self, query: &Query) -> Footprint {
        match query {
            Query::Object(object) => inventory::reading(&object.kind),
            _ => Footprint::default(),
        }
    }

    fn notes(&self) -> Vec<Note> {
        let AccountState { roles, rules, supplier, eks, .. } = &self.state;
        let supplied = supplier.supplied.iter().cloned().map(Caveat::Supplied);
        let caveats = [Caveat::AwsEmulated].into_iter().chain(supplied).map(Note::Caveat);
        let of_roles = roles.doubts().map(|why| ReasonKind::IamUndecided.because(why));
        caveats.chain(of_roles.chain(rules.doubts.iter().chain(&eks.doubts).cloned()).map(Note::Doubt)).collect()
    }

    async fn snapshot(&mut self) -> Result<()> {
        self.state.roles.snapshot(&mut self.emulator).await?;
        (self.saved, self.ends) = (self.state.clone(), Ends::default());
        self.emulator.snapshot().await
    }

    async fn restore(&mut self) -> Result<Vec<StoredObject>> {
        self.state = self.saved.clone();
        self.state.rules.leftovers.clear();
        self.stalls.clear();
        self.ends.leave();
        self.emulator.restore().await.map(|()| Vec::new())
    }

    fn describe(&self, step: &StepName, _: &Exchange) -> Description {
        Description { effect: step.fields.join(" "), changes: Vec::new() }
    }
}
