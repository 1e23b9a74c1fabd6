//! The sandbox of a configuration, with its providers running. None of it needs a cluster yet.

use std::collections::BTreeMap;
use std::sync::Arc;

use applyrace_model::Tool;
use applyrace_programs::Programs;
use applyrace_relay::store::{LookUpReach, Pass, Store, StoreSettings};
use applyrace_terraform::dry::{refuse_what_needs_a_dry_pass, stubs};
use applyrace_terraform::sandbox::{Inputs, Sandbox, WorkingCopy};
use applyrace_terraform::source::Folder;

use super::{BareWorkspace, Goal, Scoping};
use crate::environment::{AwsAdapter, Signers};
use crate::error::{Error, Result};
use crate::relay::{Pools, RecordedValues, Relay, StandIns, ValueSet};

/// Whose AWS account a configuration works in, if it has any.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Account {
    Own,
    /// Another workspace's.
    Shared,
}

/// What the tool is to apply.
pub(crate) struct WorkspaceSettings {
    pub(crate) tool: Tool,
    /// Applied first, with a state that is then dropped.
    pub(crate) seed: Option<Folder>,
    pub(crate) before: Folder,
    pub(crate) after: Folder,
    pub(crate) recorded_values: RecordedValues,
    pub(crate) goal: Goal,
    pub(crate) account: Account,
    pub(crate) inputs: Inputs,
    /// The user's address for each generated one.
    pub(crate) names: BTreeMap<String, String>,
    /// `None` if it has had no dry pass.
    pub(crate) scoping: Option<Scoping>,
}

/// One configuration, ready for the tool.
pub(super) struct RelayedRoot {
    pub(super) relay: Relay,
    pub(super) copy: WorkingCopy,
    /// What is applied of it before the trials. `None` is all.
    pub(super) targets: Option<Vec<String>>,
}

pub(crate) struct Workspace {
    pub(crate) needs_emulator: bool,
    pub(super) seed: Option<RelayedRoot>,
    pub(super) before: Option<RelayedRoot>,
    pub(super) after: RelayedRoot,
    pub(super) store: Store,
    pub(super) adapter: AwsAdapter,
    /// The sandbox is dropped last, as the providers work in it.
    pub(crate) sandbox: Sandbox,
    pub(super) configuration: WorkspaceSettings,
}

impl Workspace {
    /// `token_source` is the program of a data source that gives the token. `warm` was made beside the dry pass of the
    /// same change.
    pub(crate) async fn open(
        configuration: WorkspaceSettings,
        token_source: Option<&[String]>,
        warm: Option<BareWorkspace>,
        programs: &Programs,
    ) -> Result<Self> {
        let WorkspaceSettings { seed, recorded_values, inputs, account, scoping, .. } = &configuration;
        let findings = scoping.as_ref().map(|scoping| &scoping.dry.findings);
        let inputs = findings.map_or(inputs.clone(), |findings| inputs.for_a_scoped_race(&findings.charts));
        let bare = match warm {
            Some(warm) if token_source.is_none() && findings.is_some_and(|it| it.charts.is_empty()) => warm,
            _ => BareWorkspace::open(&configuration, &inputs, token_source, programs).await?,
        };
        let BareWorkspace { mut sandbox, mut copies, pools } = bare;
        let needs_emulator =
            sandbox.aws().is_some() && *account == Account::Own && findings.is_none_or(|it| it.scope.needs_emulator);
        let mut trees = copies.iter().map(WorkingCopy::tree).collect::<Result<Vec<_>, _>>()?;
        let first = usize::from(seed.is_some());
        match findings {
            Some(findings) => {
                for tree in &mut trees[first..] {
                    tree.stub_types(&findings.assumptions.stub_types);
                }
                applyrace_terraform::sandbox::assume(
                    &mut sandbox,
                    &mut copies[first..],
                    &trees[first..],
                    &findings.assumptions,
                )?;
            }
            None => {
                for (copy, tree) in copies.iter().zip(&trees) {
                    refuse_what_needs_a_dry_pass(copy, tree, &inputs)?;
                }
            }
        }
        let store = Store::new(
            if scoping.is_some() { Pass::Race } else { Pass::None },
            settings(&configuration, &sandbox, &copies, programs),
        );
        let adapter = AwsAdapter::new(scoping.as_ref().map_or(Signers::AsConfigured, Scoping::signers), &sandbox);
        let stand_ins = StandIns {
            store: store.clone(),
            stubs: stubs(&trees),
            recorded_values: recorded_values.clone(),
            adapter: Arc::new(adapter.clone()),
        };
        let last = copies.last().ok_or_else(|| Error::Program("the sandbox made no working copy".to_owned()))?;
        let of_after = match pools {
            Some(pools) => pools,
            None => Pools::open(last, sandbox.types(), None, programs).await?,
        };
        let earlier = async |copy: Option<&WorkingCopy>, side, targets| {
            let Some(copy) = copy.cloned() else { return Ok(None) };
            let pools = Pools::open(&copy, sandbox.types(), Some(&of_after), programs).await?;
            Ok::<_, Error>(Some(RelayedRoot { relay: Relay::open(&copy, pools, &stand_ins, side)?, copy, targets }))
        };
        let seed = earlier(copies[..first].first(), ValueSet::Seed, None).await?;
        let targets = findings.and_then(|it| it.scope.targets.as_ref()).map(|targets| targets.before.clone());
        let before = if configuration.has_before() { copies.get(first) } else { None };
        let before = earlier(before, ValueSet::Before, targets).await?;
        let relay = Relay::open(last, of_after, &stand_ins, ValueSet::After)?;
        let after = RelayedRoot { relay, copy: last.clone(), targets: None };
        Ok(Self { needs_emulator, seed, before, after, store, adapter, sandbox, configuration })
    }
}

fn settings(
    configuration: &WorkspaceSettings,
    sandbox: &Sandbox,
    copies: &[WorkingCopy],
    programs: &Programs,
) -> StoreSettings {
    // Only the provider has the logins in its own settings, so it fetches such a chart itself if it has a network.
    let may_sign_in = |copy: &WorkingCopy| copy.has_chart_logins() && !copy.confinement().is_cut_off();
    let has_logins = !programs.is_offline() && copies.iter().any(may_sign_in);
    let settings = StoreSettings {
        account: sandbox.account().to_owned(),
        allows_commands: configuration.inputs.allow_exec,
        may_fetch_charts: has_logins,
        reach: LookUpReach { is_seeded: configuration.seed.is_some(), ..LookUpReach::default() },
        copies: sandbox.mirrors(),
        real_look_ups: sandbox.real_plan().map(applyrace_terraform::RealPlan::look_ups).unwrap_or_default(),
        ..StoreSettings::default()
    };
    match &configuration.scoping {
        Some(scoping) => scoping.settings(settings),
        None => settings,
    }
}
