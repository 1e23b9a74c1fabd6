//! The store: resources that no server has. The real provider still gives their schemas and plans, so defaults and
//! forced replacements are real. The store answers their applies, reads and imports, and look-ups that find nothing.
//!
//! In the dry pass every resource is on it. In a race, only those that no server can take, and the operations on those
//! are steps at the gate.

mod backups;
mod defaults;
mod filling;
mod forms;
mod look_ups;
mod mark;
mod racing;
mod real_results;
mod resources;
mod unchanged;
mod wrapper;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use applyrace_engine::gate::listener::Inlet;
use applyrace_model::RealLookUp;
use applyrace_model::resource_types::Mode;
use applyrace_model::shape::Shape;
use bytes::Bytes;
use serde::{Deserialize, Serialize};

pub(crate) use self::filling::skeleton;
pub use self::mark::is_marked;
use self::unchanged::Emulated;
pub use self::wrapper::{Backing, BackingKind, StoreProvider};
use crate::lock;

/// Which of the two passes the store serves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pass {
    /// Every resource is on the store.
    Dry,
    /// Servers have all that they can take.
    #[default]
    Race,
    /// There has been no dry pass, and the servers have everything.
    None,
}

/// What the tool is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum StoreStage {
    /// The tool applies the configuration before the change.
    #[default]
    Before,
    /// The tool applies that once more, and what a server still cannot make goes on the store.
    BeforeOnStore,
    /// The tool makes the change's first plan.
    Planning,
    /// The tool applies the change, or plans again afterwards.
    Trials,
}

/// What the store is told of one change.
#[derive(Clone, Debug, Default)]
pub struct StoreSettings {
    /// What the configuration reads of each type.
    pub uses: BTreeMap<(Mode, String), Shape>,
    /// The AWS account that made-up ARNs are in.
    pub account: String,
    /// Whether commands may run, and files be written anywhere.
    pub allows_commands: bool,
    /// Whether a placeholder may be among the arguments. No provider then gets to validate them.
    pub has_placeholders: bool,
    /// The look-ups that a server is asked first.
    pub reach: LookUpReach,
    /// What the data sources found for the user's real plan. Those results take the place of made-up ones.
    pub real_look_ups: Arc<[RealLookUp]>,
    /// The type and id of each `import` block of the user's. No other import is made up, so none proves a fix.
    pub imports: BTreeSet<(String, String)>,
    /// Whether a release may take its chart from a repository. If not, such a release is on the store.
    pub may_fetch_charts: bool,
    /// The types that are on the store from the start.
    pub never_emulated: BTreeSet<String>,
    /// The types whose operations in the change are.
    pub modelled: BTreeSet<String>,
    /// The folders of the working copies. Files may be written there, and two paths that differ only by them are equal.
    pub copies: Vec<PathBuf>,
}

/// What a look-up could find on a server in a race.
#[derive(Clone, Debug, Default)]
pub struct LookUpReach {
    /// Whether the AWS account was seeded, and so may hold anything.
    pub is_seeded: bool,
    /// Whether a chart that is being installed or removed may hold anything in the cluster.
    pub has_changing_chart: bool,
    /// The type of each resource that is raced, with its object's name.
    pub declared: BTreeSet<(String, String)>,
}

/// What it has learnt on the way.
#[derive(Default)]
struct Memory {
    stage: StoreStage,
    settings: Arc<StoreSettings>,
    /// Where the operations of a race are scheduled.
    gate: Option<Inlet>,
    plans_unchanged: bool,
    /// The builds that have put resources on it. Their states need no upgrade for the same build.
    builds: HashSet<String>,
    /// The tool asks for each create's plan twice.
    plans: HashMap<u64, Bytes>,
    /// The plans that a modelled provider has not answered in time.
    overdue: HashSet<u64>,
    /// The resources that the emulator holds, by type and id.
    emulated: HashMap<(String, String), Vec<Emulated>>,
    /// The ids, names and tags of what the emulator has made.
    made: HashSet<String>,
    /// For each look-up that has been answered, whether a server found something.
    found: HashMap<u64, bool>,
    /// The imports that no server could answer, by a digest of their type and id.
    skeletons: HashSet<u64>,
    /// The ids of those that a server has yet to confirm, by the same.
    unconfirmed: HashMap<u64, String>,
    report: StoreReport,
}

/// What the store has had to do.
#[derive(Clone, Debug, Default)]
pub struct StoreReport {
    /// The types of which an update was planned from the schema alone, and so may be a replacement.
    pub unplanned: BTreeSet<String>,
    /// The types of the look-ups that were made up.
    pub made_up: BTreeSet<String>,
    /// The type and id of each import.
    pub imports: BTreeSet<(String, String)>,
    /// The names of the Helm releases that were planned on it.
    pub releases: BTreeSet<String>,
    /// Whether a server could not make some resource.
    pub has_fallen_back: bool,
}

/// What the store has to know of an earlier apply, besides the state that it left.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct EarlierApply {
    builds: HashSet<String>,
    imports: BTreeSet<(String, String)>,
}

/// Its clones are one store.
#[derive(Clone)]
pub struct Store {
    pass: Pass,
    memory: Arc<Mutex<Memory>>,
}

impl Store {
    /// An empty one.
    pub fn new(pass: Pass, settings: StoreSettings) -> Self {
        Self { pass, memory: Arc::new(Mutex::new(Memory { settings: settings.into(), ..Memory::default() })) }
    }

    /// Says what the tool's next commands do.
    pub fn enter(&self, stage: StoreStage) {
        self.memory().stage = stage;
    }

    /// Makes each operation of the trials wait at this gate, which has to serve the [modelled cloud](crate::cloud).
    pub fn race_at(&self, gate: Inlet) {
        self.memory().gate = Some(gate);
    }

    /// Puts the change's operations on these types on the store, in place of those so far.
    pub fn model(&self, types: &BTreeSet<String>) {
        Arc::make_mut(&mut self.memory().settings).modelled = types.clone();
    }

    /// While this is set, the provider plans each emulated resource, also if its configuration is unchanged.
    pub fn plan_unchanged(&self, is_wanted: bool) {
        self.memory().plans_unchanged = is_wanted;
    }

    /// What it was told.
    pub fn settings(&self) -> Arc<StoreSettings> {
        self.memory().settings.clone()
    }

    /// What it has had to do so far.
    pub fn report(&self) -> StoreReport {
        self.memory().report.clone()
    }

    /// What the dry pass has learnt from applying the earlier configuration.
    pub fn earlier_apply(&self) -> EarlierApply {
        let memory = self.memory();
        EarlierApply { builds: memory.builds.clone(), imports: memory.report.imports.clone() }
    }

    /// Takes in what the dry pass of another run has learnt.
    pub fn adopt(&self, EarlierApply { builds, imports }: EarlierApply) {
        let mut memory = self.memory();
        memory.builds.extend(builds);
        memory.report.imports.extend(imports);
    }

    fn stage(&self) -> StoreStage {
        self.memory().stage
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        lock(&self.memory)
    }
}
