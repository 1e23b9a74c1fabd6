//! Telling why the plan after an apply is not empty.
//!
//! For each attribute that would change there are three values: what the applied plan *wanted*,
//! what is *live* in the cluster, and what the *next* plan wants. The configuration is the cause
//! only if the cluster holds what was wanted.

mod emulated;
mod neighbours;
mod plan;
mod planned;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use self::plan::{Plan, Setting, actions, faces_cluster, text};
use self::planned::{Key, Planned};

/// One thing that a plan would still do. It never holds a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// The resource's address.
    pub address: String,
    /// An attribute's path, or `would be created` and the like.
    pub what: String,
}

impl std::fmt::Display for Difference {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.address, self.what)
    }
}

/// What a plan would still do.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Drift {
    /// The cluster lacks or differs from what the applied plan wanted, or that cannot be ruled out.
    pub from_cluster: Vec<Difference>,
    /// The configuration wants something new at each plan, as with `timestamp()`.
    pub from_configuration: Vec<Difference>,
    /// An AWS resource differs from its configuration, and already did when it was last written.
    pub from_emulator: Vec<Difference>,
    /// For each AWS resource, what it now has for each argument that the configuration gives.
    pub settings: BTreeMap<String, BTreeMap<String, String>>,
    /// Each value that the emulator has picked during the apply, with the attribute that holds it. The longest is first.
    pub generated: Vec<(String, String)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Cause {
    Cluster,
    Configuration,
    Emulator,
}

/// Compares `show -json` of the plan that was applied with that of the next plan.
pub fn between(applied: &Value, next: &Value) -> Drift {
    let mut drift = Drift::default();
    if next["format_version"].is_null() || next["errored"] == true {
        drift.from_cluster.push(Difference { address: "the next plan".into(), what: "could not be made".into() });
    }
    let (applied, next) = (Plan::new(applied), Plan::new(next));
    let builds_on_news = next.builds_on_news(&applied);
    for resource in next.changing() {
        for (cause, what) in findings(resource, &applied, &next, builds_on_news) {
            let list = match cause {
                Cause::Cluster => &mut drift.from_cluster,
                Cause::Configuration => &mut drift.from_configuration,
                Cause::Emulator => &mut drift.from_emulator,
            };
            list.push(Difference { address: text(&resource["address"]).to_owned(), what });
        }
    }
    emulated::add_consequences(&mut drift, &next);
    drift.settings = emulated::settings(&applied, &next);
    drift.generated = emulated::generated(&applied, &next);
    drift
}

fn findings(resource: &Value, applied: &Plan<'_>, next: &Plan<'_>, builds_on_news: bool) -> Vec<(Cause, String)> {
    let address = text(&resource["address"]);
    let whole = |cause, done: &str| vec![(cause, format!("would be {done}"))];
    let is_replaced = match actions(resource)[..] {
        ["update"] => false,
        ["delete", "create"] | ["create", "delete"] => true,
        ["create"] => return whole(Cause::Cluster, "created"),
        ["delete"] => return whole(Cause::Cluster, "destroyed"),
        _ => return whole(Cause::Cluster, "changed"),
    };
    let done = if is_replaced { "replaced" } else { "updated" };
    let Some(wanted) = applied.change(address).filter(|_| resource["action_reason"] != "replace_because_tainted")
    else {
        return whole(Cause::Cluster, done);
    };
    let live = Planned::known(&resource["change"]["before"]);
    // The kubectl provider keeps digests of the object as it was applied and as it is.
    if live.get(&Key::name("yaml_incluster")) != live.get(&Key::name("live_manifest_incluster")) {
        return whole(Cause::Cluster, done);
    }
    let mut comparison = Comparison {
        resource,
        applied,
        next,
        builds_on_news,
        is_replaced,
        stored: next.stored(address),
        manifest: Planned::after(wanted).get(&Key::name("manifest")).clone(),
        findings: Vec::new(),
    };
    comparison.compare(&mut Vec::new(), &Planned::after(wanted), &live, &Planned::after(&resource["change"]));
    let mut findings = comparison.findings;
    if resource["action_reason"] == "replace_by_triggers" {
        // The trigger has findings of its own.
        findings.extend(whole(Cause::Configuration, done));
    }
    let is_as_written = emulated::is_emulated(resource) && next.stored(address).is_none();
    if findings.is_empty() {
        whole(if is_as_written { Cause::Emulator } else { Cause::Cluster }, done)
    } else {
        findings
    }
}

struct Comparison<'a> {
    resource: &'a Value,
    applied: &'a Plan<'a>,
    next: &'a Plan<'a>,
    builds_on_news: bool,
    is_replaced: bool,
    stored: Option<Planned>,
    /// What a `kubernetes_manifest` was to hold. Its `object` is what it does hold.
    manifest: Planned,
    findings: Vec<(Cause, String)>,
}

impl Comparison<'_> {
    fn compare(&mut self, path: &mut Vec<Key>, wanted: &Planned, live: &Planned, next: &Planned) {
        use Planned::{Absent, Parts, Unknown};
        if live == next {
            return;
        }
        let from_manifest = self.in_manifest(path).filter(|_| *wanted == Unknown).cloned();
        let wanted = from_manifest.as_ref().unwrap_or(wanted);
        if *next == Unknown && self.is_computed(path) {
            return;
        }
        let has_parts = match (wanted, live, next) {
            (Parts(_), Parts(_) | Absent, Unknown) | (_, Parts(_), Parts(_) | Absent) | (_, Absent, Parts(_)) => true,
            // A replacement is planned afresh, without what the provider filled in.
            (_, _, Absent) if self.is_replaced && live.is_zero() => return,
            _ => false,
        };
        if !has_parts {
            return self.findings.push((self.cause(path, wanted, live, next), planned::shown(path)));
        }
        let (aligned_wanted, aligned_next) = (wanted.aligned_with(live), next.aligned_with(live));
        let (wanted, next) = (aligned_wanted.as_ref().unwrap_or(wanted), aligned_next.as_ref().unwrap_or(next));
        for key in wanted.keys().chain(live.keys()).chain(next.keys()).collect::<BTreeSet<_>>() {
            path.push(key.clone());
            self.compare(path, wanted.get(key), live.get(key), next.get(key));
            path.pop();
        }
    }

    fn cause(&self, path: &[Key], wanted: &Planned, live: &Planned, next: &Planned) -> Cause {
        let is_harmless = match (wanted, next) {
            _ if self.differ_by_plan_time(live, next) => true,
            (Planned::Unknown, Planned::Unknown) => !faces_cluster(self.resource) || self.seems_intact(path, live),
            (_, Planned::Unknown) => wanted == live,
            _ => {
                wanted == live
                    && (!self.builds_on_news || self.next.setting(self.resource, path) == Setting::SelfContained)
            }
        };
        let has_drifted = self.stored.as_ref().is_some_and(|stored| stored.at(path) != live);
        match is_harmless {
            true => Cause::Configuration,
            false if emulated::is_emulated(self.resource) && !has_drifted => Cause::Emulator,
            false => Cause::Cluster,
        }
    }

    /// One unknown entry makes a whole map unknown, so neither plan says what it should hold.
    fn seems_intact(&self, path: &[Key], live: &Planned) -> bool {
        *live != Planned::Absent
            && *live != Planned::Scalar("".into())
            && self.stored.as_ref().is_none_or(|stored| stored.at(path) == live)
            && !neighbours::may_have_spoiled(self.applied, self.resource, path, live)
    }

    fn differ_by_plan_time(&self, live: &Planned, next: &Planned) -> bool {
        let (then, now) = (self.applied.timestamp(), self.next.timestamp());
        matches!((live, next), (Planned::Scalar(Value::String(live)), Planned::Scalar(next))
            if !then.is_empty() && *next == live.replace(then, now))
    }

    /// Whether it is the provider, and not the configuration, that fills `path` in.
    fn is_computed(&self, path: &[Key]) -> bool {
        match self.in_manifest(path) {
            Some(wanted) => *wanted == Planned::Absent,
            // Here only the configuration makes things unknown, perhaps by a dynamic block that no plan shows.
            None if !self.is_replaced && text(&self.resource["type"]).starts_with("kubernetes_") => false,
            None => self.next.setting(self.resource, path) == Setting::Unset,
        }
    }

    fn in_manifest(&self, path: &[Key]) -> Option<&Planned> {
        let inside = path.strip_prefix(&[Key::name("object")])?;
        (self.resource["type"] == "kubernetes_manifest").then(|| self.manifest.at(inside))
    }
}
