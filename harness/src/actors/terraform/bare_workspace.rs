//! As much of a workspace as can be made before its dry pass has ended: the working copies, and their providers.

use std::collections::BTreeMap;

use applyrace_programs::Programs;
use applyrace_terraform::sandbox::{Inputs, Sandbox, WorkingCopy};
use applyrace_terraform::source::Folder;

use super::WorkspaceSettings;
use crate::error::Result;
use crate::relay::Pools;

pub(crate) struct BareWorkspace {
    /// The pools of the last copy, if they have been opened.
    pub(super) pools: Option<Pools>,
    /// The seed's, the one before the change and the one after it, as far as there are those.
    pub(super) copies: Vec<WorkingCopy>,
    /// The sandbox is dropped last, as the providers work in it.
    pub(super) sandbox: Sandbox,
}

impl WorkspaceSettings {
    pub(super) fn has_before(&self) -> bool {
        self.before != Folder::Files(BTreeMap::new())
    }
}

impl BareWorkspace {
    /// Makes the working copies, and starts nothing.
    pub(super) async fn open(
        configuration: &WorkspaceSettings,
        inputs: &Inputs,
        token_source: Option<&[String]>,
        programs: &Programs,
    ) -> Result<Self> {
        let WorkspaceSettings { tool, seed, before, after, .. } = configuration;
        // One copy serves for both sides of a destroy.
        let sides = [Some(before).filter(|before| configuration.has_before() && *before != after), Some(after)];
        let folders: Vec<Folder> = seed.iter().chain(sides.into_iter().flatten()).cloned().collect();
        let (sandbox, copies) = Sandbox::prepare(*tool, programs, token_source, &folders, inputs).await?;
        Ok(Self { pools: None, copies, sandbox })
    }

    /// Makes one for the race that follows a dry pass, and starts the providers that are slow to start.
    pub(crate) async fn warmed_up(configuration: &WorkspaceSettings, programs: &Programs) -> Result<Self> {
        let mut bare = Self::open(configuration, &configuration.inputs.for_a_scoped_race(&[]), None, programs).await?;
        if let Some(after) = bare.copies.last() {
            bare.pools.insert(Pools::open(after, bare.sandbox.types(), None, programs).await?).warm_up().await;
        }
        Ok(bare)
    }
}
