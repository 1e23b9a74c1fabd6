//! The keys of a scenario file. Their comments become the JSON Schema's descriptions.

mod actor;
mod change;
mod gate;
mod script;
mod twin;

pub use actor::*;
pub use change::*;
pub use gate::*;
pub use script::*;
pub use twin::Twin;

use applyrace_model::Role;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::{Expression, Span, Time, Verdict};

/// A scenario. A strategy takes the same keys, and is laid over it.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Spec {
    /// The version of the file format: 1.
    pub format: u64,
    /// Letters, digits, `-` and `_`.
    pub name: String,
    /// One line on what is being done.
    pub title: String,
    /// A built-in scenario's name, or a file's path, that this one is laid over.
    pub extends: Option<String>,
    /// A Terraform change, which the real tool applies as the actor `terraform`.
    pub change: Option<ChangeKeys>,
    /// The bug report that it reproduces.
    pub report: Option<BugReport>,
    /// What it takes for granted.
    pub assumes: Vec<String>,
    /// Defaults for `${name}`, which `--set` overrides.
    pub params: IndexMap<String, Value>,
    /// Kinds of cloud object. Each becomes a cluster-scoped custom resource with no schema.
    pub cloud: Vec<String>,
    /// What exists at the start: manifests, `{file: PATH}`, `{yaml: TEXT}` or `{manifest: ..., manager: NAME}`.
    pub setup: Vec<Value>,
    /// Commands that run once as `admin`, after `setup`. What they make is a part of the set-up.
    pub prepare: Vec<Vec<String>>,
    /// Files for commands, by their path in the folder where commands run.
    pub files: IndexMap<String, String>,
    /// A folder that is copied to where commands run.
    pub folder: Option<String>,
    /// Who can call the API server.
    pub identities: IndexMap<String, Identity>,
    /// How long an accepted token stays accepted. Default: 10s.
    pub auth_cache: Option<Time>,
    /// Whose applies are being judged.
    pub actors: IndexMap<String, ActorKeys>,
    /// Settings for all actors that have none of their own.
    pub every_actor: Option<ActorKeys>,
    /// Services that cannot run here. They are scheduled like actors, and run once.
    pub stand_ins: IndexMap<String, ActorKeys>,
    /// How long a deleted namespace waits for its controller. Default: 0s..30s.
    pub namespace_deletion: Option<Span>,
    /// Refusals that the gate gives in a cloud's place.
    pub rules: IndexMap<String, RuleKeys>,
    /// What the scheduler may make go wrong.
    pub faults: IndexMap<String, FaultKeys>,
    /// How many faults one trial may have. Default: 1.
    pub fault_budget: Option<u32>,
    /// What must be true, by name.
    pub invariants: IndexMap<String, InvariantKeys>,
    /// The actor's operations as real Terraform, for `--engine tofu` and `--engine terraform`.
    pub twin: Option<Twin>,
    /// Why this strategy cannot use the scenario's twin.
    pub no_twin: Option<String>,
    /// The ways of applying to compare, by name. Default: `parallel`.
    pub strategies: IndexMap<String, Spec>,
    /// One line on what a strategy does.
    pub summary: String,
    /// The shared strategy that this one builds on. Default: the one with its own name, if any.
    #[serde(rename = "use")]
    pub shared: Option<String>,
    /// The verdict that makes `run` exit 0. Default: `survives`.
    pub expect: Verdict,
}

/// Where a scenario comes from.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BugReport {
    /// The project, and the issue if it is known.
    pub source: String,
    /// What happened.
    pub summary: String,
}

/// Conditions on the cluster.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Invariant")]
pub struct InvariantKeys {
    /// Must hold after every step. A break is an outage, and makes the verdict `degraded`.
    pub always: Option<Expression>,
    /// Must hold once all is quiet.
    pub finally: Option<Expression>,
}

impl Spec {
    /// Actors, then stand-ins, each with the key that it stands under.
    pub fn all_actors(&self) -> impl Iterator<Item = (Role, &String, &ActorKeys)> {
        let actors = self.actors.iter().map(|(name, actor)| (Role::Actor, name, actor));
        actors.chain(self.stand_ins.iter().map(|(name, actor)| (Role::StandIn, name, actor)))
    }

    /// Every command line.
    pub fn commands(&self) -> impl Iterator<Item = &[String]> {
        let operations = self.all_actors().flat_map(|(_, _, actor)| actor.operations.values());
        operations.flat_map(|operation| &operation.command).chain(&self.prepare).map(Vec::as_slice)
    }

    /// Every expression that asks about the cluster.
    pub fn conditions(&self) -> impl Iterator<Item = &Expression> {
        let invariants = self.invariants.values().flat_map(|i| i.always.iter().chain(&i.finally));
        let rules = self.rules.values().flat_map(|rule| &rule.when);
        let triggers = self.all_actors().flat_map(|(_, _, actor)| actor.operations.values()).flat_map(|o| &o.when);
        invariants.chain(rules).chain(triggers)
    }
}
