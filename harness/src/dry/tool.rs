//! The tool's commands in the dry pass. No order is controlled, so each simply runs to its end.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::process::{ExitStatus, Output};
use std::sync::Arc;
use std::time::{Duration, Instant};

use applyrace_aws::sts::Principal;
use applyrace_aws::{AwsListener, Services};
use applyrace_engine::error::io;
use applyrace_engine::gate::listener::{Listener, new_secret};
use applyrace_engine::history::Redactor;
use applyrace_kubernetes::api::NoCluster;
use applyrace_model::cloud::IdentitySchemas;
use applyrace_model::json::{items, text};
use applyrace_model::providers::is_modelled_at;
use applyrace_model::resource_types::Mode;
use applyrace_model::shape::Shape;
use applyrace_model::type_table::OwnRows;
use applyrace_model::{Place, Time};
use applyrace_programs::Programs;
use applyrace_relay::store::{Pass, Store, StoreSettings, StoreStage};
use applyrace_terraform::analysis::BlockTree;
use applyrace_terraform::dry::{AnalysedChange, stubs};
use applyrace_terraform::process::run_to_end;
use applyrace_terraform::sandbox::{Auth, ClusterConnection, Inputs, Sandbox, SandboxPurpose, WorkingCopy};
use applyrace_terraform::{FolderError, Plan, RealPlan, Side};
use serde_json::Value;

use super::earlier_state::{EarlierState, StateCache};
use crate::actors::terraform::{WorkspaceSettings, diagnostics, sensitive};
use crate::environment::{AwsAdapter, Signers};
use crate::error::{Error, Result};
use crate::relay::{self, Pools, RecordedValues, Relay, StandIns};

/// How many of the errors that stop a root are shown. More are only counted.
const MAX_CAUSES: usize = 20;

const MEND_IT: &str = "mend it, or give variables with --var-file";

pub(super) struct DryTool<'c> {
    configuration: &'c WorkspaceSettings,
    relays: Vec<Relay>,
    aws_listener: Option<AwsListener>,
    _listener: Listener,
    states: Option<StateCache>,
    /// Imports and roles add up over the whole pass. Those of the side after the change must not be kept as the earlier side's.
    has_learnt_from_the_change: bool,
    pub(super) store: Store,
    pub(super) copies: Vec<WorkingCopy>,
    pub(super) plan_time: Duration,
    /// The sandbox is dropped last, as the providers work in it.
    pub(super) sandbox: Sandbox,
}

/// Why a command failed.
pub(super) struct FailedCommand {
    pub(super) side: Side,
    /// Its errors, as the tool's JSON has them.
    pub(super) diagnostics: Vec<Value>,
    /// What it could plan before it stopped.
    pub(super) plannable: Vec<String>,
    status: ExitStatus,
    stderr: String,
}

fn argument<'p>(pools: impl Iterator<Item = &'p Pools>, mode: Mode, name: &str, path: &[String]) -> Option<Shape> {
    pools.flat_map(Pools::schemas).find_map(|schema| schema.argument(mode, name, path))
}

/// The earlier configuration has been applied, so a type that it uses exists in some other version of its provider.
/// A type that is new in the change may be a slip, and stays an error, unless it would have been a stub's anyway.
fn lacking_types([before, after]: &[BlockTree; 2], pools: &[Pools]) -> BTreeSet<(Mode, String)> {
    let mut lacking = BTreeSet::new();
    for (provider, mode, name) in
        before.real_types().chain(after.real_types().filter(|(provider, ..)| is_modelled_at(provider)))
    {
        let schemas: Vec<_> = pools.iter().filter_map(|side| side.schema_of(provider)).collect();
        if !schemas.is_empty() && !schemas.iter().any(|schema| schema.has(mode, name)) {
            lacking.insert((mode, name.to_owned()));
        }
    }
    lacking
}

impl<'c> DryTool<'c> {
    pub(super) async fn open(
        configuration: &'c WorkspaceSettings,
        principal: Option<&str>,
        programs: &Programs,
    ) -> Result<(Self, AnalysedChange)> {
        let inputs = Inputs { purpose: SandboxPurpose::DryPass, ..configuration.inputs.clone() };
        let folders = [configuration.before.clone(), configuration.after.clone()];
        let (sandbox, copies) = match Sandbox::prepare(configuration.tool, programs, None, &folders, &inputs).await {
            Err(FolderError::EarlierIsInvalid { file, error }) => {
                return Err(Error::NeverApplied { file, error: Box::new((*error).into()) });
            }
            other => other?,
        };
        let [before, after] = <&[WorkingCopy; 2]>::try_from(&copies[..])
            .map_err(|_| Error::Program("the sandbox made no working copy".to_owned()))?;
        let of_after = Pools::open(after, sandbox.types(), None, programs).await?;
        let pools = [Pools::open(before, sandbox.types(), Some(&of_after), programs).await?, of_after];
        let (sides, trees) = ([before.clone(), after.clone()], [before.tree()?, after.tree()?]);
        let lacking = lacking_types(&trees, &pools);
        let study = AnalysedChange::new(sides, trees, lacking, &inputs, &|mode, name, path| {
            argument(pools.iter(), mode, name, path)
        });

        applyrace_programs::allow_many_open_files();
        let (listener, secret) = (Listener::open(Box::new(NoCluster))?, new_secret());
        listener.accept_on(sandbox.gate_socket())?;
        let host = sandbox.gate_url().to_owned();
        sandbox.connect(&ClusterConnection {
            host,
            ca_pem: listener.ca_pem.clone(),
            auth: Auth::Token(secret.clone()),
        })?;
        let mut aws_listener = None;
        if let Some(aws) = sandbox.aws() {
            let applier = principal.map_or_else(|| Principal::applier_in(&aws.account), Principal::new);
            sandbox.trust_proxy(
                &aws_listener
                    .insert(AwsListener::open(
                        &aws.socket,
                        &aws.moto.service_models(),
                        &listener,
                        &secret,
                        applier,
                        Services::OnlyIdentity,
                    )?)
                    .ca_pem,
            )?;
        }
        let (uses, account) = (study.shapes().types.clone(), sandbox.account().to_owned());
        let settings = StoreSettings {
            uses,
            account,
            allows_commands: inputs.allow_exec,
            copies: sandbox.mirrors(),
            real_look_ups: sandbox.real_plan().map(RealPlan::look_ups).unwrap_or_default(),
            ..StoreSettings::default()
        };
        let store = Store::new(Pass::Dry, settings);
        let adapter = AwsAdapter::new(Signers::AsConfigured, &sandbox);
        if aws_listener.is_some() {
            adapter.offer(&secret, Time::ZERO);
        }
        let stand_ins = StandIns {
            store: store.clone(),
            stubs: stubs(study.trees()),
            recorded_values: RecordedValues::default(),
            adapter: Arc::new(adapter),
        };
        let builds: Vec<_> = pools[0].schemas().map(|schema| &schema.build).collect();
        let StoreSettings { uses, account, .. } = &*store.settings();
        let settings = format!("{:?}", (builds, uses, account, &stand_ins.stubs, principal, OwnRows::in_the_table()));
        let states =
            if inputs.allow_exec { None } else { StateCache::open(&sandbox, before, &settings, &secret, programs) };
        let mut relays = Vec::new();
        for ((copy, pools), side) in copies.iter().zip(pools).zip([relay::ValueSet::Before, relay::ValueSet::After]) {
            relays.push(Relay::open(copy, pools, &stand_ins, side)?);
        }
        Ok((
            Self {
                configuration,
                relays,
                aws_listener,
                _listener: listener,
                states,
                has_learnt_from_the_change: false,
                store,
                copies,
                plan_time: Duration::ZERO,
                sandbox,
            },
            study,
        ))
    }

    /// What a real provider's type takes at this path.
    pub(super) fn argument(&self, mode: Mode, name: &str, path: &[String]) -> Option<Shape> {
        argument(self.relays.iter().map(Relay::pools), mode, name, path)
    }

    /// Whether the provider with this address is run, and so is no stub.
    pub(super) fn runs(&self, provider: &str) -> bool {
        self.relays.iter().any(|relay| relay.pools().schema_of(provider).is_some())
    }

    pub(super) fn identities(&self) -> IdentitySchemas {
        self.relays.iter().flat_map(|relay| relay.pools().identities()).collect()
    }

    /// The ARNs that the change is applied as.
    pub(super) fn roles(&self) -> BTreeSet<String> {
        self.aws_listener.iter().flat_map(AwsListener::roles).collect()
    }

    pub(super) fn state(&self) -> Value {
        serde_json::from_slice(&std::fs::read(self.sandbox.state_file()).unwrap_or_default()).unwrap_or_default()
    }

    pub(super) fn instances(&self) -> usize {
        items(&self.state()["resources"]).iter().map(|resource| items(&resource["instances"]).len()).sum()
    }

    pub(super) fn forget_state(&self) {
        std::fs::remove_file(self.sandbox.state_file()).ok();
    }

    async fn run(&self, side: Side, words: &[&str], more: Vec<OsString>) -> Result<Result<Output, FailedCommand>> {
        let mut command = self.copies[side as usize].relayed_command();
        command.args(words).args(more);
        self.relays[side as usize].attach(&mut command);
        let output = run_to_end(command).await?;
        if output.status.success() {
            return Ok(Ok(output));
        }
        let (stdout, stderr) =
            (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr).into_owned());
        let (diagnostics, plannable) =
            (diagnostics::of_errors(&stdout).collect(), diagnostics::planned_but_not_started(&stdout));
        Ok(Err(FailedCommand { side, diagnostics, plannable, status: output.status, stderr }))
    }

    /// Applies all of the earlier configuration, unless the cache has the state that it leaves.
    pub(super) async fn reach_earlier_state(&self) -> Result<Result<(), FailedCommand>> {
        let (before, file) = (&self.copies[0], self.sandbox.state_file());
        // What an apply makes of a state that has been begun also depends on how that was begun.
        let states = if file.exists() { None } else { self.states.as_ref() };
        let Some((states, entry)) = states.and_then(|states| Some((states, states.entry(before)?))) else {
            return self.apply_before(&[]).await;
        };
        if let Some(EarlierState { state, on_the_store, roles }) = states.load(&entry) {
            std::fs::write(file, state).map_err(io("write the earlier state"))?;
            self.store.adopt(on_the_store);
            if let Some(aws_listener) = &self.aws_listener {
                aws_listener.note_roles(roles);
            }
            tracing::info!("the earlier state is from the cache");
            return Ok(Ok(()));
        }
        let applied = self.apply_before(&[]).await?;
        if applied.is_ok()
            && !self.has_learnt_from_the_change
            && let Ok(state) = std::fs::read_to_string(file)
        {
            let earlier = EarlierState { state, on_the_store: self.store.earlier_apply(), roles: self.roles() };
            states.save(&entry, earlier, before);
        }
        Ok(applied)
    }

    /// With no `targets`, all of it.
    pub(super) async fn apply_before(&self, targets: &[String]) -> Result<Result<(), FailedCommand>> {
        self.store.enter(StoreStage::Before);
        let mut more = self.copies[0].variable_arguments();
        more.extend(targets.iter().map(|address| format!("-target={address}").into()));
        let words = ["apply", "-json", "-auto-approve", "-lock=false", "-refresh=false", "-backup=-"];
        Ok(self.run(Side::Before, &words, more).await?.map(drop))
    }

    pub(super) async fn plan_after(&mut self) -> Result<Result<Plan, FailedCommand>> {
        self.store.enter(StoreStage::Planning);
        let (goal, file) = (&self.configuration.goal, OsString::from(self.sandbox.dir().join("dry.tfplan")));
        let mut more = [vec![file.clone()], self.copies[1].variable_arguments()].concat();
        more.extend(goal.replace.iter().map(|address| format!("-replace={address}").into()));
        more.extend(goal.is_destroy.then(|| "-destroy".into()));
        let (known, start) = ((self.store.earlier_apply(), self.roles()), Instant::now());
        let planned = self.run(Side::After, &["plan", "-json", "-lock=false", "-refresh=false", "-out"], more).await?;
        self.plan_time = start.elapsed();
        self.has_learnt_from_the_change |= known != (self.store.earlier_apply(), self.roles());
        if let Err(stop) = planned {
            return Ok(Err(stop));
        }
        let more = [self.copies[1].variable_arguments_for_reading(), vec![file]].concat();
        match self.run(Side::After, &["show", "-json"], more).await? {
            Ok(shown) => Plan::parse("the plan", &shown.stdout)
                .map(Ok)
                .map_err(|cause| Error::Program(format!("cannot read the tool's plan: {cause}"))),
            Err(stop) => Ok(Err(stop)),
        }
    }

    /// The error for a failed command, with a line for each cause. If anything `has_assumed` a value, the user may not
    /// be at fault.
    pub(super) fn error(&self, stop: &FailedCommand, has_assumed: bool) -> Error {
        let redactor = Redactor::default();
        redactor.hide_these(self.sandbox.secrets());
        sensitive::hide_in_state(&redactor, &self.state());
        let line = |diagnostic: &Value| {
            let (address, range) = (text(&diagnostic["address"]), &diagnostic["range"]);
            let place = if address.is_empty() && range.is_object() {
                format!("{}:{}", text(&range["filename"]), range["start"]["line"])
            } else {
                address.to_owned()
            };
            let parts = [place.as_str(), text(&diagnostic["summary"]), diagnostics::detail(diagnostic)];
            let line = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ");
            // A secret may span lines, so it is hidden before they are joined.
            redactor.clean(&self.sandbox.scrub(&line)).split_whitespace().collect::<Vec<_>>().join(" ")
        };
        let mut causes: Vec<String> = stop.diagnostics.iter().map(line).collect::<BTreeSet<_>>().into_iter().collect();
        if causes.is_empty() {
            let said = redactor.clean(&self.sandbox.shown(&stop.stderr));
            return Error::Program(format!("the tool ended with {} and no diagnostic: {said}", stop.status));
        } else if causes.len() > MAX_CAUSES {
            let more = causes.split_off(MAX_CAUSES).len();
            causes.push(format!("and {more} more"));
        }
        causes.extend(self.sandbox.unread().iter().take(MAX_CAUSES).cloned());
        let what = if stop.side == Side::Before {
            "the configuration before the change does not apply"
        } else {
            "the configuration does not plan"
        };
        let cause = causes.iter().fold(format!("{what}:"), |all, cause| format!("{all}\n  {cause}"));
        if has_assumed || !self.sandbox.unread().is_empty() {
            Error::Assumed(cause)
        } else {
            Place::file(self.configuration.tool.name()).error(cause, MEND_IT).into()
        }
    }
}
