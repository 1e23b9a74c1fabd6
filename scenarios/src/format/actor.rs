//! Actors, their applies and their operations.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::ScriptStep;
use crate::{Expression, ObjectRef, Span, Time};
use applyrace_model::Code;

/// One Terraform run, pipeline or service: a graph of operations, applied once or more.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[schemars(rename = "Actor")]
pub struct ActorKeys {
    /// The identity that it calls as. Default: `admin`, who is always let in.
    #[serde(rename = "as")]
    pub identity: Option<String>,
    /// How many operations may run at once. Default: any number.
    pub parallelism: Option<std::num::NonZeroUsize>,
    /// Its applies, in order. Default: `[all]`.
    pub applies: Vec<Scope>,
    /// The time between two applies. Default: 1m.
    pub gap: Option<Span>,
    /// How long each plan waits before it is applied. Default: 0s.
    pub approval: Span,
    /// What it does, by name.
    pub operations: IndexMap<String, Operation>,
    /// In a change, in place of operations: the configuration that it applies, with a state of its own.
    pub configuration: Option<AppliedSide>,
}

/// One side of a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "Configuration")]
pub enum AppliedSide {
    /// The earlier one, as a pipeline on an older commit has it.
    Before,
    /// The change itself.
    After,
}

/// What one apply takes on. Like `-target`, it brings along what those operations wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Scope {
    /// Every operation.
    All,
    /// The destroys.
    Destroys,
    /// Everything but the destroys.
    Creates,
    /// Every operation, but only if the apply before it failed.
    IfFailed,
}

/// A node of the graph. It has one of `create`, `update`, `destroy`, `steps` and `command`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Operation {
    /// Creates a resource.
    pub create: Option<Resource>,
    /// Refreshes a resource that is in the state, and writes it if it differs.
    pub update: Option<Resource>,
    /// Destroys a resource that is in the state.
    pub destroy: Option<Resource>,
    /// Sends the requests listed.
    pub steps: Option<Vec<ScriptStep>>,
    /// Runs a real program: `helm` or `kubectl`, and then its arguments.
    pub command: Option<Vec<String>>,
    /// The operations that must succeed first.
    pub after: Vec<String>,
    /// Holds it back until this has been true of the cluster.
    pub when: Option<Expression>,
    /// The identity that it calls as. Default: its actor's.
    #[serde(rename = "as")]
    pub identity: Option<String>,
    /// Starts it again after certain errors.
    pub retry: Option<Retry>,
    /// Whether a later apply runs its steps or its command again after they succeeded.
    pub rerun: bool,
    /// On a destroy: the creates that would wait for it go before it instead.
    pub create_before_destroy: bool,
    /// On a destroy: the whole apply is refused.
    pub prevent_destroy: bool,
}

/// What an operation does.
#[derive(Clone, Copy, Debug)]
pub enum OperationKind<'a> {
    /// See [`Operation::create`].
    Create(&'a Resource),
    /// See [`Operation::update`].
    Update(&'a Resource),
    /// See [`Operation::destroy`].
    Destroy(&'a Resource),
    /// See [`Operation::steps`].
    Script(&'a [ScriptStep]),
    /// See [`Operation::command`].
    Command(&'a [String]),
}

impl Operation {
    pub(crate) fn works(&self) -> impl Iterator<Item = OperationKind<'_>> {
        let resources = [
            self.create.as_ref().map(OperationKind::Create),
            self.update.as_ref().map(OperationKind::Update),
            self.destroy.as_ref().map(OperationKind::Destroy),
        ];
        resources
            .into_iter()
            .chain([
                self.steps.as_deref().map(OperationKind::Script),
                self.command.as_deref().map(OperationKind::Command),
            ])
            .flatten()
    }

    /// What it does. A checked operation does exactly one thing.
    pub fn work(&self) -> OperationKind<'_> {
        self.works().next().unwrap_or(OperationKind::Script(&[]))
    }

    /// Its resource, unless it is a script or a command.
    pub fn resource(&self) -> Option<&Resource> {
        self.create.as_ref().or(self.update.as_ref()).or(self.destroy.as_ref())
    }
}

impl ActorKeys {
    /// For each operation, the positions of those that it waits for.
    pub fn dependencies(&self) -> Vec<Vec<usize>> {
        let mut waits_for = vec![Vec::new(); self.operations.len()];
        for (index, operation) in self.operations.values().enumerate() {
            for (other, _, before) in operation.after.iter().filter_map(|name| self.operations.get_full(name)) {
                if before.create_before_destroy && operation.destroy.is_none() {
                    waits_for[other].push(index);
                } else {
                    waits_for[index].push(other);
                }
            }
        }
        waits_for
    }
}

/// When to start an operation again.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Retry {
    /// The errors to retry. Default: all.
    #[serde(default)]
    pub codes: Vec<Code>,
    /// How many tries in all.
    pub attempts: std::num::NonZeroU32,
    /// The pause before each new try. Default: 0s.
    #[serde(default)]
    pub delay: Span,
}

/// A Terraform resource.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Resource {
    /// Decides which requests are sent.
    #[serde(rename = "type")]
    pub kind: ResourceType,
    /// The object that it manages.
    pub object: ObjectRef,
    /// The manifest, without the kind and name.
    #[serde(default)]
    pub body: Map<String, Value>,
    /// For server-side apply. Default: `Terraform`.
    pub field_manager: Option<String>,
    /// For server-side apply: takes fields from other managers.
    #[serde(default)]
    pub force: bool,
    /// Top-level keys of the body, such as `data`, whose drift is left alone.
    #[serde(default)]
    pub ignore_changes: Vec<String>,
    /// After a write, polls until this is true of `it`.
    pub until: Option<Expression>,
    /// How long it waits. Default: the provider's.
    pub timeout: Option<Time>,
}

/// The resources whose requests are built in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
pub enum ResourceType {
    /// A whole ConfigMap.
    #[serde(rename = "kubernetes_config_map", alias = "kubernetes_config_map_v1")]
    ConfigMap,
    /// Some keys of a ConfigMap, by server-side apply.
    #[serde(rename = "kubernetes_config_map_v1_data")]
    ConfigMapData,
    /// A namespace.
    #[serde(rename = "kubernetes_namespace", alias = "kubernetes_namespace_v1")]
    Namespace,
    /// A Service.
    #[serde(rename = "kubernetes_service", alias = "kubernetes_service_v1")]
    Service,
    /// An Ingress.
    #[serde(rename = "kubernetes_ingress_v1")]
    Ingress,
    /// Any object, by server-side apply.
    #[serde(rename = "kubernetes_manifest")]
    Manifest,
    /// An object of a cloud provider: one call to write it, and a delete that polls until it has gone.
    #[serde(rename = "cloud")]
    Cloud,
}
