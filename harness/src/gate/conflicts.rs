//! What a request touches. A conflict that is missed here lets the search prune the very bug that
//! it is looking for, so each function errs towards touching more.

use std::sync::Arc;

use applyrace_scenarios::format::Effect;

use super::{Token, aws_auth};
use crate::search::{Footprint, Mode, Reason};
use crate::server::known::{self, ACCESS_ENTRY, AWS_AUTH};
use crate::server::{Kind, Target};

#[derive(Hash)]
enum Key<'a> {
    Object(&'a Target),
    /// Which objects a set has, and what is in them.
    Members(&'a Kind, Option<&'a str>),
    /// The same, for those with one label. With no label: those whose labels may have become anything.
    Labelled(&'a Kind, Option<&'a str>, Option<&'a Label>),
    /// Written by the deletion of a whole set, and read by whatever touches a member.
    Purge(&'a Kind, Option<&'a str>),
    AccessEntryOf(String),
    CachedToken(&'a Token),
    /// The pools of service addresses and node ports.
    Pools,
    /// The states that one condition passes through.
    Condition(usize),
    Slots(&'a str),
    Alive(&'a str),
    Reachable,
}

/// A key and a value.
pub(crate) type Label = (String, String);

/// What the gate has worked out about a request.
#[derive(Default)]
pub(crate) struct Facts<'a> {
    pub(crate) actor: &'a str,
    /// The faults that may strike it. Whether one does is decided only on release.
    pub(crate) faults: Vec<Effect>,
    /// The caller's token, and whether the scheduler may let its cache entry lapse.
    pub(crate) token: Option<(&'a Token, bool)>,
    pub(crate) is_write: bool,
    /// Also true of a dry run.
    pub(crate) is_admitted: bool,
    pub(crate) has_access_entry: bool,
    /// An administrator's request does not consult RBAC.
    pub(crate) consults_rbac: bool,
    /// What the rules that match it read.
    pub(crate) rules: Vec<Footprint>,
    /// The kinds that admission policies take their parameters from.
    pub(crate) parameter_kinds: Vec<Arc<Kind>>,
    /// For an access entry: whom it let in before, and whom after.
    pub(crate) principals_written: Vec<String>,
    pub(crate) owners: Vec<Target>,
    /// For a list: a label that everything in its answer has. Each helm release lists only its own records.
    pub(crate) selects: Option<Label>,
    /// For a write: every label that the object has before or after it, if that can be told.
    pub(crate) labels: Option<Vec<Label>>,
    /// For a Service: it asks for a certain address or node port.
    pub(crate) claims_from_pool: bool,
    /// What each condition that is checked after every step reads.
    pub(crate) watched: &'a [Footprint],
}

pub(crate) fn of_request(target: &Target, facts: &Facts<'_>) -> Footprint {
    let mut footprint = reading_some(target, facts.selects.as_ref());
    let namespace = target.namespace.as_deref();
    let write_if = |is_write| if is_write { Mode::Write } else { Mode::Read };
    footprint.add(&Key::Alive(facts.actor), write_if(facts.faults.contains(&Effect::Kill)), Reason::Fault);
    footprint.add(
        &Key::Reachable,
        write_if(facts.faults.iter().any(|f| matches!(f, Effect::Outage(_)))),
        Reason::Fault,
    );
    if let Some((token, may_lapse)) = facts.token {
        footprint.merge(&authentication(&token.principal, facts.has_access_entry));
        // Filling the cache is no write: whatever makes the entry matter conflicts with it already.
        footprint.add(&Key::CachedToken(token), write_if(may_lapse), Reason::TokenCache);
    }
    if facts.consults_rbac {
        footprint.merge(&authorization(namespace));
    }
    facts.rules.iter().for_each(|reads| footprint.include(reads, Reason::Rule));
    if facts.is_admitted {
        for kind in admission_kinds(target).into_iter().chain(&facts.parameter_kinds) {
            let scope = namespace.filter(|_| kind.namespaced && !facts.parameter_kinds.contains(kind));
            footprint.add(&Key::Members(kind, scope), Mode::Read, Reason::Admission);
        }
    }
    if facts.is_write {
        add_write(&mut footprint, target, facts);
    }
    footprint
}

fn add_write(footprint: &mut Footprint, target: &Target, facts: &Facts<'_>) {
    let (kind, namespace) = (&*target.kind, target.namespace.as_deref());
    match target.name {
        Some(_) => footprint.add(&Key::Object(target), Mode::Write, Reason::Object),
        None => footprint.add(&Key::Purge(kind, namespace), Mode::Write, Reason::List),
    }
    for scope in [namespace, None] {
        footprint.add(&Key::Members(kind, scope), Mode::Part, Reason::List);
        for label in facts.labels.as_ref().map_or(vec![None], |labels| labels.iter().map(Some).collect()) {
            footprint.add(&Key::Labelled(kind, scope, label), Mode::Part, Reason::List);
        }
    }
    for principal in &facts.principals_written {
        footprint.add(&Key::AccessEntryOf(aws_auth::canonical(principal)), Mode::Write, Reason::AccessEntry);
    }
    facts.owners.iter().for_each(|owner| footprint.include(&reading(owner), Reason::Owner));
    if target.is(&known::SERVICE) {
        footprint.add(&Key::Pools, if facts.claims_from_pool { Mode::Write } else { Mode::Part }, Reason::Allocation);
    }
    for (index, reads) in facts.watched.iter().enumerate() {
        if reads.conflicts_with(footprint) {
            footprint.add(&Key::Condition(index), Mode::Write, Reason::Condition);
        }
    }
}

pub(crate) fn reading(target: &Target) -> Footprint {
    reading_some(target, None)
}

fn reading_some(target: &Target, selects: Option<&Label>) -> Footprint {
    let mut footprint = Footprint::default();
    let (kind, namespace) = (&*target.kind, target.namespace.as_deref());
    match target.name {
        Some(_) => footprint.add(&Key::Object(target), Mode::Read, Reason::Object),
        None if selects.is_none() => footprint.add(&Key::Members(kind, namespace), Mode::Read, Reason::List),
        None => [selects, None]
            .into_iter()
            .for_each(|label| footprint.add(&Key::Labelled(kind, namespace, label), Mode::Read, Reason::List)),
    }
    for scope in [namespace, None] {
        footprint.add(&Key::Purge(kind, scope), Mode::Read, Reason::List);
    }
    if let Some(namespace) = namespace {
        footprint.add(&Key::Object(&known::namespace(namespace)), Mode::Read, Reason::Namespace);
    }
    if !kind.is_built_in() {
        footprint.add(&Key::Object(&known::definition_of(kind)), Mode::Read, Reason::Definition);
        footprint.add(&Key::Purge(&known::DEFINITION, None), Mode::Read, Reason::Definition);
    }
    footprint
}

pub(crate) fn authentication(principal: &str, has_access_entry: bool) -> Footprint {
    let mut footprint = Footprint::default();
    footprint.add(&Key::AccessEntryOf(aws_auth::canonical(principal)), Mode::Read, Reason::AccessEntry);
    footprint.add(&Key::Purge(&ACCESS_ENTRY, None), Mode::Read, Reason::AccessEntry);
    if !has_access_entry {
        footprint.include(&reading(&AWS_AUTH), Reason::AwsAuth);
    }
    footprint
}

pub(crate) fn authorization(namespace: Option<&str>) -> Footprint {
    let mut footprint = Footprint::default();
    for kind in known::rbac() {
        footprint.add(&Key::Members(kind, namespace.filter(|_| kind.namespaced)), Mode::Read, Reason::Rbac);
    }
    footprint
}

/// The kinds that the server's admission plugins consult for a write of `target`.
fn admission_kinds(target: &Target) -> Vec<&'static Arc<Kind>> {
    let mut kinds = vec![&*known::POLICY, &*known::POLICY_BINDING];
    if target.namespace.is_some() {
        kinds.push(&known::RESOURCE_QUOTA);
    }
    match target.kind.plural.as_str() {
        "pods" => kinds.extend([&*known::LIMIT_RANGE, &known::PRIORITY_CLASS, &known::RUNTIME_CLASS]),
        "persistentvolumeclaims" => kinds.extend([&*known::LIMIT_RANGE, &known::STORAGE_CLASS]),
        "ingresses" => kinds.push(&known::INGRESS_CLASS),
        "priorityclasses" => kinds.push(&known::PRIORITY_CLASS),
        _ => {}
    }
    kinds
}

/// The start of one of an actor's operations, under a parallelism limit.
pub(crate) fn of_start(actor: &str) -> Footprint {
    let mut footprint = Footprint::default();
    footprint.add(&Key::Slots(actor), Mode::Write, Reason::Slot);
    footprint
}
