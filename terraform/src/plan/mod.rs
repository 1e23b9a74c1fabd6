//! A plan, as `terraform show -json` or `tofu show -json` prints it.

pub mod address;
mod change;
mod chart;
mod claim;
pub(crate) mod configuration;
mod document;
mod real;
mod saved;
pub(crate) mod state;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use indexmap::IndexMap;

pub use self::change::{Action, Change, GraphPhase, Side};
pub(crate) use self::change::{ReplaceReason, sides};
pub(crate) use self::chart::{Chart, Fidelity, HeldVolume, ReleaseCharts, VolumeFate};
pub use self::claim::{Claim, Extent, Field, OnExisting, ResourceIdentity};
pub use self::configuration::{Configuration, ProviderBlock, ResourceBlock};
use self::document::{ModeJson, OutputChange, PlanJson, StateJson};
pub use self::real::RealPlan;
pub(crate) use self::saved::look_ups_in_state;
use self::state::{DriftedResource, PriorResource, RelevantAttribute};
use crate::input::{self, Error, Problem};

/// What an apply is going to do.
#[derive(Debug)]
pub struct Plan {
    changes: Vec<Change>,
    untargeted: Vec<Change>,
    reads: Vec<Change>,
    actions: Vec<String>,
    outputs: IndexMap<String, OutputChange>,
    tool_version: String,
    configuration: Configuration,
    stored_dependencies: HashMap<String, Vec<String>>,
    deferred: Vec<String>,
    complete: bool,
    timestamp: String,
    prior_state: Vec<PriorResource>,
    drifted: Vec<DriftedResource>,
    relevant_attributes: Vec<RelevantAttribute>,
}

impl Plan {
    /// Reads a file, or standard input for `-`.
    pub fn read(path_or_dash: &Path) -> Result<Self, Error> {
        let (name, bytes) = input::read(path_or_dash)?;
        Self::parse(&name, &bytes)
    }

    /// Parses the output of `show -json`. `name` is for messages.
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self, Error> {
        input::text(bytes).and_then(|text| Self::new(&text)).map_err(|problem| problem.at(name))
    }

    fn new(text: &str) -> Result<Self, Problem> {
        let document = PlanJson::parse(text)?;
        let (mut changes, mut reads) = (Vec::new(), Vec::new());
        for entry in document.resource_changes.into_iter().flatten() {
            match entry.mode {
                ModeJson::Managed => changes.push(Change::new(entry)?),
                ModeJson::Data if entry.change.actions == ["read"] => reads.push(Change::new(entry)?),
                // OpenTofu lists each ephemeral resource that it opens, though that changes nothing.
                ModeJson::Data | ModeJson::Ephemeral => {}
            }
        }
        let mut seen = HashSet::with_capacity(changes.len());
        if let Some(change) = changes.iter().find(|change| !seen.insert((&change.address, &change.deposed))) {
            return Err(Problem::Repeated(change.address.clone()));
        }

        let configuration = Configuration::new(document.configuration.unwrap_or_default(), document.variables);
        let mut stored_dependencies: HashMap<String, Vec<String>> = HashMap::new();
        let mut left_out = HashSet::new();
        let mut prior_state = Vec::new();
        for resource in StateJson::resources(document.prior_state) {
            if resource.mode == Some(ModeJson::Managed) && !seen.contains(&(&resource.address, &resource.deposed_key)) {
                left_out.insert(resource.address.clone());
            }
            if !resource.depends_on.is_empty() {
                stored_dependencies.entry(resource.address.clone()).or_default().extend(resource.depends_on);
            }
            prior_state.push(PriorResource {
                address: resource.address,
                provider: resource.provider_name.unwrap_or_default(),
                is_managed: resource.mode == Some(ModeJson::Managed),
                is_data: resource.mode == Some(ModeJson::Data),
                values: resource.values,
                sensitive_values: resource.sensitive_values,
            });
        }
        // Only a targeted plan pays for reading the state's values.
        let stored = if left_out.is_empty() { Vec::new() } else { document::stored_values(text)? };
        let untargeted = stored.into_iter().filter(|resource| left_out.contains(&resource.address));
        let untargeted = untargeted.map(Change::untargeted).collect();

        // A refresh-only plan lists no resource, or only those that move.
        let only_refreshes = changes.iter().all(|one| one.action == Action::NoOp && one.previous_address.is_some());

        let drifted = document.resource_drift.into_iter().flatten().filter(|entry| entry.deposed.is_none());
        Ok(Self {
            changes,
            reads,
            actions: document.action_invocations.into_iter().map(|invocation| invocation.address).collect(),
            untargeted,
            outputs: document.output_changes.unwrap_or_default(),
            tool_version: document.terraform_version.unwrap_or_default(),
            configuration,
            stored_dependencies,
            deferred: document.deferred_changes.into_iter().map(|entry| entry.resource_change.address).collect(),
            complete: document.complete.unwrap_or(true) && (left_out.is_empty() || only_refreshes),
            timestamp: document.timestamp.unwrap_or_default(),
            prior_state,
            drifted: drifted
                .map(|entry| DriftedResource { address: entry.address, stored: entry.change.before })
                .collect(),
            relevant_attributes: document.relevant_attributes.unwrap_or_default(),
        })
    }

    /// Every managed resource instance, those that do not change too.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// The instances in the state that the plan leaves out, as `-target` does, each as a no-op.
    pub fn untargeted(&self) -> &[Change] {
        &self.untargeted
    }

    /// The changes, and then the untargeted.
    pub fn all(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().chain(&self.untargeted)
    }

    /// Whether the configuration has the block of the instance at `address`.
    pub(crate) fn declares(&self, address: &str) -> bool {
        self.configuration().resource(&address::block(address)).is_some()
    }

    pub(crate) fn all_mut(&mut self) -> impl Iterator<Item = &mut Change> {
        self.changes.iter_mut().chain(&mut self.untargeted)
    }

    /// The data sources that are read during the apply, each as a no-op whose `after` has its arguments.
    pub fn reads(&self) -> &[Change] {
        &self.reads
    }

    /// The addresses of the actions that the apply invokes.
    pub(crate) fn actions(&self) -> &[String] {
        &self.actions
    }

    /// Returns the root module's outputs, by name.
    pub(crate) fn outputs(&self) -> &IndexMap<String, OutputChange> {
        &self.outputs
    }

    /// Returns the version of the tool that made the plan, or nothing if the plan does not say.
    pub(crate) fn tool_version(&self) -> &str {
        &self.tool_version
    }

    /// The configuration that was planned.
    pub fn configuration(&self) -> &Configuration {
        &self.configuration
    }

    /// The blocks that an existing instance depends on, directly or not, as the state has them.
    pub fn stored_dependencies(&self, address: &str) -> &[String] {
        self.stored_dependencies.get(address).map_or(&[], Vec::as_slice)
    }

    /// Returns what `plantimestamp()` gave, or nothing if the tool is too old to say.
    pub(crate) fn timestamp(&self) -> &str {
        &self.timestamp
    }

    /// Returns the resources and data sources as they were read while planning.
    pub(crate) fn prior_state(&self) -> &[PriorResource] {
        &self.prior_state
    }

    /// Returns the resources that the refresh found to differ from the state.
    pub(crate) fn drifted(&self) -> &[DriftedResource] {
        &self.drifted
    }

    /// Returns the attributes that the tool says the changes were computed from. The list misses some uses.
    pub(crate) fn relevant_attributes(&self) -> &[RelevantAttribute] {
        &self.relevant_attributes
    }

    /// The addresses whose planning was put off to a later round.
    pub fn deferred(&self) -> &[String] {
        &self.deferred
    }

    /// False if the plan leaves resources out, as with `-target`.
    pub fn is_complete(&self) -> bool {
        self.complete
    }
}
