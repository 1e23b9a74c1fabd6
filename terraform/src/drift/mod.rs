//! Telling why the plan after an apply is not empty.
//!
//! For each attribute that would change there are three values: what the applied plan *wanted*,
//! what is *live* in the cluster, and what the *next* plan wants. The configuration is the cause
//! only if the cluster holds what was wanted.

mod emulated;
mod lookup;
mod neighbours;
mod values;

use std::collections::BTreeMap;

use applyrace_model::providers::{is_aws_at, is_modelled};
use serde_json::Value;

use self::lookup::{AttributeSource, IndexedPlan, faces_cluster};
use self::values::{PathStep, aligned_with, are_same, has_parts, is_absent, is_zero, part, part_at, part_keys, scalar};
use crate::object::marked::Attribute;
use crate::plan::{Action, Change, Plan, ReplaceReason, Side};

/// One thing that a plan would still do. It never holds a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DriftItem {
    /// The resource's address.
    pub address: String,
    /// An attribute's path, or `would be created` and the like.
    pub what: String,
}

impl std::fmt::Display for DriftItem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.address, self.what)
    }
}

/// What a plan would still do.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Drift {
    /// The cluster lacks or differs from what the applied plan wanted, or that cannot be ruled out.
    pub from_cluster: Vec<DriftItem>,
    /// The configuration wants something new at each plan, as with `timestamp()`.
    pub from_configuration: Vec<DriftItem>,
    /// An AWS resource differs from its configuration, and already did when it was last written.
    pub from_emulator: Vec<DriftItem>,
    /// The value that each AWS resource now has for each argument that the configuration gives.
    pub settings: BTreeMap<String, BTreeMap<String, String>>,
    /// Each value that the emulator has picked during the apply, with the attribute that holds it. The longest is
    /// first.
    pub generated: Vec<(String, String)>,
}

#[derive(Clone, Copy, PartialEq)]
enum DriftCause {
    Cluster,
    Configuration,
    Emulator,
}

/// Compares the plan that was applied with the next plan, and tells why the next one is not empty.
pub fn between(applied: &Plan, next: &Plan) -> Drift {
    let mut drift = Drift::default();
    let (applied, next) = (IndexedPlan::new(applied), IndexedPlan::new(next));
    let uses_changed_values = next.uses_changed_values(&applied);
    for resource in next.plan.changes() {
        for (cause, what) in findings(resource, &applied, &next, uses_changed_values) {
            let list = match cause {
                DriftCause::Cluster => &mut drift.from_cluster,
                DriftCause::Configuration => &mut drift.from_configuration,
                DriftCause::Emulator => &mut drift.from_emulator,
            };
            list.push(DriftItem { address: resource.address.clone(), what });
        }
    }
    emulated::add_consequences(&mut drift, &next);
    drift.settings = emulated::settings(&applied, &next);
    drift.generated = emulated::generated(&applied, &next);
    drift
}

fn findings(
    resource: &Change,
    applied: &IndexedPlan<'_>,
    next: &IndexedPlan<'_>,
    uses_changed_values: bool,
) -> Vec<(DriftCause, String)> {
    let whole = |cause, done: &str| vec![(cause, format!("would be {done}"))];
    let done = match resource.action {
        Action::Update => "updated",
        Action::DeleteThenCreate | Action::CreateThenDelete => "replaced",
        Action::Create => return whole(DriftCause::Cluster, "created"),
        Action::Delete => return whole(DriftCause::Cluster, "destroyed"),
        Action::NoOp => return Vec::new(),
        Action::Forget | Action::ForgetAndCreate => return whole(DriftCause::Cluster, "changed"),
    };
    let Some(wanted) = applied.change(&resource.address) else { return whole(DriftCause::Cluster, done) };
    if resource.replace_reason == Some(ReplaceReason::Tainted) {
        return whole(DriftCause::Cluster, done);
    }
    let (wanted, live) = (Attribute::of(wanted, Side::After), Attribute::of(resource, Side::Before));
    // The kubectl provider keeps digests of the object as it was applied and as it is.
    if !are_same(live.get("yaml_incluster"), live.get("live_manifest_incluster")) {
        return whole(DriftCause::Cluster, done);
    }
    let stored = next.stored(&resource.address);
    let manifest = wanted.get("manifest");
    let mut comparison =
        AttributeComparison { resource, applied, next, uses_changed_values, stored, manifest, findings: Vec::new() };
    comparison.compare(&mut Vec::new(), wanted, live, Attribute::of(resource, Side::After));
    let mut findings = comparison.findings;
    if resource.replace_reason == Some(ReplaceReason::Triggered) {
        // The trigger has findings of its own.
        findings.extend(whole(DriftCause::Configuration, done));
    }
    let is_as_written = is_aws_at(&resource.provider) && stored.is_none();
    if findings.is_empty() {
        whole(if is_as_written { DriftCause::Emulator } else { DriftCause::Cluster }, done)
    } else {
        findings
    }
}

/// Finds the attributes of one resource that the next plan would change, and the cause of each.
struct AttributeComparison<'a> {
    resource: &'a Change,
    applied: &'a IndexedPlan<'a>,
    next: &'a IndexedPlan<'a>,
    uses_changed_values: bool,
    stored: Option<Attribute<'a>>,
    /// What a `kubernetes_manifest` was to hold. Its `object` is what it does hold.
    manifest: Attribute<'a>,
    findings: Vec<(DriftCause, String)>,
}

impl<'a> AttributeComparison<'a> {
    fn compare(
        &mut self,
        path: &mut Vec<PathStep>,
        mut wanted: Attribute<'a>,
        live: Attribute<'a>,
        next: Attribute<'a>,
    ) {
        if are_same(live, next) || next.is_unknown() && self.is_computed(path) {
            return;
        }
        // This is how the store says that a list is no longer as the resource has set it.
        if path.len() == 1
            && is_modelled(&self.resource.resource_type)
            && is_absent(live)
            && self.has_drifted(path, live)
        {
            let what =
                format!("{} sets a whole list, and another resource has changed or deleted that", values::shown(path));
            return self.findings.push((DriftCause::Cluster, what));
        }
        if wanted.is_unknown() {
            wanted = self.in_manifest(path).unwrap_or(wanted);
        }
        let is_collection = |value| has_parts(value) || is_absent(value);
        let is_split = is_collection(live) && if next.is_unknown() { has_parts(wanted) } else { is_collection(next) };
        if !is_split {
            // A replacement is planned afresh, without what the provider filled in.
            let is_filled_in = self.resource.is_replaced() && is_absent(next) && is_zero(live);
            if !is_filled_in {
                self.findings.push((self.cause(path, wanted, live, next), values::shown(path)));
            }
            return;
        }
        let (aligned_wanted, aligned_next) = (aligned_with(wanted, live), aligned_with(next, live));
        let pick = |whole, aligned: &Option<Vec<Attribute<'a>>>, key: &PathStep| match (aligned, key) {
            (Some(elements), PathStep::Index(index)) if *index < elements.len() => elements[*index],
            _ => part(whole, key),
        };
        let mut keys = part_keys(wanted);
        keys.extend(part_keys(live).into_iter().chain(part_keys(next)));
        for key in keys {
            path.push(key.clone());
            self.compare(path, pick(wanted, &aligned_wanted, &key), part(live, &key), pick(next, &aligned_next, &key));
            path.pop();
        }
    }

    fn cause(&self, path: &[PathStep], wanted: Attribute, live: Attribute, next: Attribute) -> DriftCause {
        let is_harmless = if self.differ_by_plan_time(live, next) {
            true
        } else if wanted.is_unknown() && next.is_unknown() {
            !faces_cluster(&self.resource.provider) || self.seems_intact(path, live)
        } else if next.is_unknown() {
            are_same(wanted, live)
        } else {
            are_same(wanted, live)
                && (!self.uses_changed_values
                    || self.next.configured(self.resource, path) == AttributeSource::SelfContained)
        };
        if is_harmless {
            DriftCause::Configuration
        } else if is_aws_at(&self.resource.provider) && !self.has_drifted(path, live) {
            DriftCause::Emulator
        } else {
            DriftCause::Cluster
        }
    }

    /// Whether the refresh found another value at `path` than the state held.
    fn has_drifted(&self, path: &[PathStep], live: Attribute) -> bool {
        self.stored.is_some_and(|stored| !are_same(part_at(stored, path), live))
    }

    /// One unknown entry makes a whole map unknown, so neither plan says what the map should hold.
    fn seems_intact(&self, path: &[PathStep], live: Attribute) -> bool {
        !is_absent(live)
            && *live.value != ""
            && !self.has_drifted(path, live)
            && !neighbours::may_have_spoiled(self.applied, self.resource, path, live)
    }

    fn differ_by_plan_time(&self, live: Attribute, next: Attribute) -> bool {
        let (then, now) = (self.applied.plan.timestamp(), self.next.plan.timestamp());
        matches!((scalar(live), scalar(next)), (Some(Value::String(live)), Some(next))
            if !then.is_empty() && *next == live.replace(then, now))
    }

    /// Whether the provider, and not the configuration, fills `path` in.
    fn is_computed(&self, path: &[PathStep]) -> bool {
        match self.in_manifest(path) {
            Some(wanted) => is_absent(wanted),
            // Here only the configuration makes things unknown, perhaps by a dynamic block that no plan shows.
            None if !self.resource.is_replaced() && self.resource.resource_type.starts_with("kubernetes_") => false,
            None => self.next.configured(self.resource, path) == AttributeSource::Unset,
        }
    }

    fn in_manifest(&self, path: &[PathStep]) -> Option<Attribute<'a>> {
        let inside = path.strip_prefix(&[PathStep::name("object")])?;
        (self.resource.resource_type == "kubernetes_manifest").then(|| part_at(self.manifest, inside))
    }
}
