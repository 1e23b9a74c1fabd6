//! The sandbox of a configuration, with its providers running. None of it needs a cluster yet.

use std::collections::BTreeMap;

use applyrace_programs::Programs;
use applyrace_terraform::sandbox::{Folder, Inputs, Sandbox, Tool, WorkingCopy};
use futures::future::try_join3;
use serde::{Deserialize, Serialize};

use super::Goal;
use crate::actors::relay::{Answers, Relay, Side};
use crate::api::aws::Emulator;
use crate::error::{Error, Result};

/// How the tool reaches its providers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Providers {
    /// It starts them itself, for each command. A schedule that does not say was made so.
    #[default]
    Direct,
    /// They stay running, behind the relay.
    Relayed,
}

/// Whose AWS account a configuration works in, if it has any.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Account {
    Own,
    /// Another workspace's.
    Shared,
}

/// What the tool is to apply.
pub(crate) struct Configuration {
    pub(crate) tool: Tool,
    /// Applied first, with a state that is then dropped.
    pub(crate) seed: Option<Folder>,
    pub(crate) before: Folder,
    pub(crate) after: Folder,
    pub(crate) providers: Providers,
    pub(crate) answers: Answers,
    pub(crate) goal: Goal,
    pub(crate) account: Account,
    pub(crate) inputs: Inputs,
    /// The user's address for each generated one.
    pub(crate) names: BTreeMap<String, String>,
}

/// One configuration, ready for the tool.
pub(super) struct Root {
    pub(super) relay: Option<Relay>,
    pub(super) copy: WorkingCopy,
}

pub(crate) struct Workspace {
    pub(crate) emulator: Option<Emulator>,
    pub(super) seed: Option<Root>,
    pub(super) before: Option<Root>,
    pub(super) after: Root,
    /// It is dropped last, as the providers work in it.
    pub(crate) sandbox: Sandbox,
    pub(super) configuration: Configuration,
}

impl Workspace {
    /// `token_source` is the program of a data source that gives the token.
    pub(crate) async fn open(
        configuration: Configuration,
        token_source: Option<&[String]>,
        programs: &Programs,
    ) -> Result<Self> {
        let Configuration { tool, seed, before, after, providers, answers, inputs, account, .. } = &configuration;
        let has_before = *before != Folder::Files(BTreeMap::new());
        // One copy serves for both sides of a destroy.
        let sides = [Some(before).filter(|before| has_before && *before != after), Some(after)];
        let folders: Vec<Folder> = seed.iter().chain(sides.into_iter().flatten()).cloned().collect();
        let (sandbox, copies) = Sandbox::prepare(*tool, programs, token_source, &folders, inputs).await?;
        let own_cloud = sandbox.cloud().filter(|_| *account == Account::Own);
        let emulator = own_cloud.map(|cloud| Emulator::start(cloud, sandbox.dir())).transpose()?;
        let root = async |copy: Option<&WorkingCopy>, side| {
            let Some(copy) = copy.cloned() else { return Ok(None) };
            let relay = match providers {
                Providers::Relayed => Some(Relay::open(&copy, sandbox.types(), answers.clone(), side).await?),
                Providers::Direct => None,
            };
            Ok::<_, Error>(Some(Root { relay, copy }))
        };
        let (own_seed, copies) = copies.split_at(usize::from(seed.is_some()));
        let earlier = root(copies.first().filter(|_| has_before), Side::Before);
        let (seed, before, after) =
            try_join3(root(own_seed.first(), Side::Seed), earlier, root(copies.last(), Side::After)).await?;
        let after = after.ok_or_else(|| Error::Program("the sandbox made no working copy".to_owned()))?;
        Ok(Self { emulator, seed, before, after, sandbox, configuration })
    }
}
