//! What a race is told by the dry pass, and by the races that ran into a gap before it.

use std::collections::BTreeSet;
use std::sync::Arc;

use applyrace_model::json::{items, text};
use applyrace_model::resource_types::naming_arguments;
use applyrace_model::type_table::uses;
use applyrace_model::{Caveat, InconclusiveReason, known};
use applyrace_relay::store::{LookUpReach, StoreSettings, is_marked};
use applyrace_terraform::dry::DryPassFindings;
use applyrace_terraform::{Change, Side, object};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Terraform;
use super::tool::parsed;
use crate::environment::Signers;

/// What the dry pass has found in one environment.
#[derive(Debug)]
pub(crate) struct DryPassResult {
    pub(crate) findings: DryPassFindings,
    /// The type and the id of each import.
    pub(crate) imports: BTreeSet<(String, String)>,
    pub(crate) has_placeholders: bool,
    /// The caveats of the dry pass's sandbox.
    pub(crate) caveats: Vec<Caveat>,
    /// What stands in the way of `survives`, in any of the root's environments.
    pub(crate) doubts: Vec<InconclusiveReason>,
    /// Those of the root that the real plan can be of. There are none without such a plan.
    pub(crate) planned_environments: Vec<applyrace_terraform::sandbox::Environment>,
}

/// The types that the emulator has turned out to get wrong.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fallbacks {
    /// The change's operations on these are on the store.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) modelled: BTreeSet<String>,
    /// These types are on the store from the start.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) never_emulated: BTreeSet<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Scoping {
    pub(crate) dry: Arc<DryPassResult>,
    pub(crate) fallbacks: Fallbacks,
    /// The resources that are applied with only their dependencies, to see whether they fail by themselves. With none,
    /// the whole scope is.
    pub(crate) alone: Vec<String>,
}

impl PartialEq for Scoping {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.dry, &other.dry) && (&self.fallbacks, &self.alone) == (&other.fallbacks, &other.alone)
    }
}

impl Scoping {
    /// Without what makes no difference to the state before the change.
    pub(crate) fn start(&self) -> Self {
        let fallbacks = Fallbacks { modelled: BTreeSet::new(), ..self.fallbacks.clone() };
        Self { dry: self.dry.clone(), fallbacks, alone: Vec::new() }
    }

    /// The resources in the scope, as the dry pass has planned them.
    pub(crate) fn members(&self) -> impl Iterator<Item = &Change> {
        let DryPassFindings { plan, scope, .. } = &self.dry.findings;
        plan.changes().iter().enumerate().filter(|(position, _)| scope.has(*position)).map(|(_, change)| change)
    }

    /// For every plan of the change. With none, it is of the whole root.
    pub(super) fn targets(&self) -> Vec<String> {
        if self.alone.is_empty() {
            return self.dry.findings.scope.targets.iter().flat_map(|targets| targets.after.clone()).collect();
        }
        let moved = self.members().filter(|change| change.previous_address.is_some());
        moved
            .flat_map(|change| [change.earlier_address().to_owned(), change.address.clone()])
            .chain(self.alone.clone())
            .collect()
    }

    /// Who may use a cluster that something else manages is not known, so any role is taken to have the applier's rights.
    pub(super) fn signers(&self) -> Signers {
        let grants_access = |change: &Change| {
            let mut claims = [Side::Before, Side::After].into_iter().flat_map(|side| object::claims(change, side));
            ["aws_eks_cluster", "aws_eks_access_entry"].contains(&change.resource_type.as_str())
                || claims.any(|claim| claim.object == *known::AWS_AUTH)
        };
        if self.members().any(grants_access) { Signers::AsConfigured } else { Signers::Applier }
    }

    /// `settings`, with all that the dry pass adds to it.
    pub(super) fn settings(&self, settings: StoreSettings) -> StoreSettings {
        let mut declared = BTreeSet::new();
        for (change, side) in
            self.members().filter(|change| !change.importing).flat_map(|it| [(it, Side::Before), (it, Side::After)])
        {
            let arguments = naming_arguments(&change.resource_type);
            let names = arguments.iter().map(|argument| text(&change.value(side)[argument]).to_owned());
            let claimed = object::claims(change, side)
                .into_iter()
                .filter(|claim| claim.extent == applyrace_terraform::Extent::Whole);
            let names =
                names.chain(claimed.map(|claim| claim.object.name().to_owned())).filter(|name| !name.is_empty());
            declared.extend(names.map(|name| (change.resource_type.clone(), name)));
        }
        let has_changing_chart =
            self.members().any(|change| change.resource_type == "helm_release" && change.is_an_operation());
        let Fallbacks { modelled, mut never_emulated } = self.fallbacks.clone();
        never_emulated.extend(uses::table().modelled.keys().cloned());
        StoreSettings {
            uses: self.dry.findings.assumptions.shapes.types.clone(),
            has_placeholders: self.dry.has_placeholders,
            reach: LookUpReach { declared, has_changing_chart, ..settings.reach },
            imports: self.dry.imports.clone(),
            modelled,
            never_emulated,
            ..settings
        }
    }
}

/// For a race from the same start as the last.
pub(crate) fn rescope(terraform: &Terraform, scoping: Option<&Scoping>) {
    terraform.scoping.replace(scoping.cloned());
    terraform.gaps.found.take();
    if let Some(scoping) = scoping {
        terraform.store.model(&scoping.fallbacks.modelled);
    }
}

/// What every plan of the change is limited to. With nothing, it is of the whole root.
pub(super) fn scope(terraform: &Terraform) -> Vec<String> {
    terraform.scoping.borrow().iter().flat_map(Scoping::targets).collect()
}

pub(super) fn has_emulator(terraform: &Terraform) -> bool {
    terraform.sandbox.aws().is_some()
        && terraform.scoping.borrow().as_ref().is_none_or(|it| it.dry.findings.scope.needs_emulator)
}

/// The addresses that the emulator has got wrong.
pub(crate) fn emulator_gaps(terraform: &Terraform) -> BTreeSet<String> {
    terraform.gaps.found.borrow().clone()
}

/// The addresses that are on the store before the change.
pub(crate) fn stored(terraform: &Terraform) -> BTreeSet<String> {
    let mut stored = BTreeSet::new();
    for resource in items(&parsed(terraform.earlier_state())["resources"]) {
        let module = resource["module"].as_str().map(|module| format!("{module}.")).unwrap_or_default();
        let is_stored = |instance: &&Value| {
            BASE64_STANDARD.decode(text(&instance["private"])).is_ok_and(|private| is_marked(&private))
        };
        for instance in items(&resource["instances"]).iter().filter(is_stored) {
            let key = instance.get("index_key").map(|key| format!("[{key}]")).unwrap_or_default();
            stored.insert(format!("{module}{}.{}{key}", text(&resource["type"]), text(&resource["name"])));
        }
    }
    stored
}

/// Whether a resource is on the store by its type, or by being among those that are `stored` before the change.
pub(crate) fn is_on_the_store(terraform: &Terraform, stored: &BTreeSet<String>, change: &Change) -> bool {
    let (kind, settings) = (&change.resource_type, terraform.store.settings());
    settings.never_emulated.contains(kind)
        || settings.modelled.contains(kind) && change.is_an_operation()
        || stored.contains(change.earlier_address())
}

/// Whether it is a release that Helm could not be given.
pub(crate) fn has_kept(terraform: &Terraform, change: &Change) -> bool {
    change.resource_type == "helm_release" && terraform.store.report().releases.contains(text(&change.after["name"]))
}
