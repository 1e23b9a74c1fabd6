//! Keeps the state that the earlier configuration leaves on the store, so that the next run against the same base need
//! not apply it again.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use applyrace_model::json::{items, text};
use applyrace_programs::{Programs, StateEntry};
use applyrace_relay::schema::hash_of;
use applyrace_relay::store::EarlierApply;
use applyrace_terraform::sandbox::{Sandbox, WorkingCopy};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Stands in an entry for the token of the run that saved it. A data source that signs in to EKS is given that token.
const ANY_TOKEN: &str = "<the token of the gate>";

/// All that the rest of the dry pass takes from the earlier apply.
#[derive(Serialize, Deserialize)]
pub(super) struct EarlierState {
    /// The text of the state file.
    pub(super) state: String,
    pub(super) on_the_store: EarlierApply,
    /// The ARNs that the providers have signed in as.
    pub(super) roles: BTreeSet<String>,
}

/// The earlier states of one sandbox.
pub(super) struct StateCache {
    folder: PathBuf,
    /// What decides a state, besides the working copy.
    surroundings: String,
    /// The token of this run's gate.
    token: String,
}

impl StateCache {
    /// `settings` describes the providers and the store. There is no cache if a variable has a secret, if a real plan
    /// gives values, or if the programs can read anything that is not in the sandbox.
    pub(super) fn open(
        sandbox: &Sandbox,
        before: &WorkingCopy,
        settings: &str,
        token: &str,
        programs: &Programs,
    ) -> Option<Self> {
        let is_shut_in = before.confinement().protection().is_enforced() && programs.readable().is_empty();
        if !is_shut_in || !sandbox.secrets().is_empty() || sandbox.real_plan().is_some() {
            return None;
        }
        let memos = programs.cache_folder("schemas").ok();
        let hash = |executable: &Path| hash_of(executable, memos.as_deref()).ok();
        let builds = (hash(&std::env::current_exe().ok()?)?, hash(before.binary())?);
        Some(Self {
            folder: programs.state_dir()?,
            surroundings: format!("{builds:?} {settings}"),
            token: token.into(),
        })
    }

    /// The entry for the working copy as it is now.
    pub(super) fn entry(&self, before: &WorkingCopy) -> Option<StateEntry> {
        let digest = before.digest().ok().flatten()?;
        Some(StateEntry::new(&self.folder, &[&digest, self.surroundings.as_bytes()].concat()))
    }

    pub(super) fn load(&self, entry: &StateEntry) -> Option<EarlierState> {
        let earlier: EarlierState = serde_json::from_slice(&entry.load()?).ok()?;
        Some(EarlierState { state: earlier.state.replace(ANY_TOKEN, &self.token), ..earlier })
    }

    /// A state that would be wrong in another run's sandbox is not kept.
    pub(super) fn save(&self, entry: &StateEntry, mut earlier: EarlierState, before: &WorkingCopy) {
        earlier.state = earlier.state.replace(&self.token, ANY_TOKEN);
        let is_of_this_run = |text: &str| before.is_named_in(text) || text.contains(&self.token);
        let state: Value = serde_json::from_str(&earlier.state).unwrap_or_default();
        let instances = items(&state["resources"]).iter().flat_map(|resource| items(&resource["instances"]));
        let mut private = instances.filter_map(|instance| BASE64_STANDARD.decode(text(&instance["private"])).ok());
        if is_of_this_run(&earlier.state) || private.any(|bytes| is_of_this_run(&String::from_utf8_lossy(&bytes))) {
            return;
        }
        if let Err(cause) = serde_json::to_vec(&earlier).map_err(Into::into).and_then(|bytes| entry.save(&bytes)) {
            tracing::info!(%cause, "the earlier state is not kept");
        }
    }
}
