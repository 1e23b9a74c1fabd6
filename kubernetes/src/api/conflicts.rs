//! What a request touches. A conflict that is missed here lets the search prune the very bug that
//! it is looking for, so each function errs towards touching more.

use std::collections::BTreeSet;
use std::sync::Arc;

use applyrace_engine::api::{Access, Call, Credential, Query};
use applyrace_engine::error::Result;
use applyrace_engine::search::{AccessMode, AccessReason, Footprint};
use applyrace_model::json::{entries, is_terminating, items, text};
use applyrace_model::known::{self, ACCESS_ENTRY, AWS_AUTH};
use applyrace_model::{Kind, Kinds, ObjectId, Verb};
use serde_json::Value;

use super::identity::IGNORES_AWS_AUTH;
use super::view::View;
use super::{CONTROLLERS, aws_auth, request, webhooks, workload};

const SELF_LABELLING: [&str; 3] = ["namespaces", "jobs", "replicationcontrollers"];

#[derive(Hash)]
enum ConflictKey<'a> {
    Object(&'a ObjectId),
    /// Which objects a set has, and what is in them.
    Members(&'a Kind, Option<&'a str>),
    /// The same, for those with one label. With no label: those whose labels may have become anything.
    Labelled(&'a Kind, Option<&'a str>, Option<&'a ObjectLabel>),
    /// Written by the deletion of a whole set, and read by whatever touches a member.
    Purge(&'a Kind, Option<&'a str>),
    AccessEntryOf(String),
    /// A service address or a node port.
    Allocation(&'a str),
    /// Whether a namespace takes new objects.
    Open(&'a str),
    /// Written by the deletion of a namespace, which its contents may go with at once.
    Contents(&'a str),
    /// The kinds that the CRDs of one group define.
    Group(&'a str),
    /// What a controller says of an object, or of the members of a set, in a step of its own.
    Status(&'a ObjectId),
}

/// A key and a value.
pub type ObjectLabel = (String, String);

/// What bears on a request's footprint, besides its object.
#[derive(Default)]
pub struct Facts {
    /// The kinds that admission policies take their parameters from.
    pub parameter_kinds: Vec<Arc<Kind>>,
    /// For an access entry: whom it let in before, and whom after.
    pub principals_written: Vec<String>,
    /// For a list: a label that everything in its answer has. Each helm release lists only its own records.
    pub selects: Option<ObjectLabel>,
    /// For a write: every label that the object has before or after it, if that can be told.
    pub labels: Option<Vec<ObjectLabel>>,
    /// For a Service: the addresses and node ports that it has, and may give up.
    pub holds: BTreeSet<String>,
    /// And those that it asks for.
    pub asks_for: BTreeSet<String>,
    /// For a namespace: how far the write goes.
    pub lifecycle: Lifecycle,
    /// Whether admission may look at the labels of the object's namespace.
    pub reads_namespace: bool,
}

/// What a request may do to the existence of a namespace.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Lifecycle {
    /// The request may delete the namespace, or finish doing so.
    #[default]
    Ends,
    /// The request may create the namespace.
    Begins,
    /// The request does neither.
    Continues,
}

pub(super) async fn of_call(call: &Call, view: &mut View, kinds: &Kinds) -> Result<Footprint> {
    if request::is_discovery(&call.object) {
        // Only its sender knows which kinds it is after.
        return Ok(Footprint::default());
    }
    let is_a_controller_s = request::parameter(&call.request, "fieldManager").is_some_and(|name| name == CONTROLLERS);
    if is_a_controller_s && call.part.as_deref() == Some("status") && has_own_status(&call.object) {
        return Ok(writing_status(&call.object));
    }
    // A create of what is there can only be refused, which makes it a read.
    let is_create =
        call.verb == Verb::Post && call.is_write() && call.part.is_none() && !call.object.has_generated_name();
    let access = if is_create && !view.get(&call.object).await?.is_null() { Access::DryRun } else { call.access };
    let facts = match access {
        Access::Read => Facts { selects: request::required_label(call), ..Facts::default() },
        Access::DryRun | Access::Write => facts_of_write(call, view, kinds).await?,
    };
    let mut footprint = of_request(&call.object, access, &facts);
    if is_a_controller_s && call.object.is(&known::SERVICE_ACCOUNT) {
        // The real one tries again until it is let in.
        footprint = footprint.without(Some(AccessReason::Admission));
    }
    if access != Access::Read {
        for quota in view.quotas_of(&call.object).await? {
            let mode = if access == Access::Write { AccessMode::Write } else { AccessMode::Read };
            footprint.add(&ConflictKey::Status(&quota), mode, AccessReason::Quota);
        }
    }
    if access == Access::Write && webhooks::is_configuration(&call.object) {
        footprint.merge(&webhooks::footprint_of_configuring(&*view.get(&call.object).await?, &call.body));
    }
    if call.object.is(&ACCESS_ENTRY) && call.body["spec"][IGNORES_AWS_AUTH] == true {
        // That shuts out everyone who has no entry.
        footprint.merge(&writing(&ObjectId::all(&ACCESS_ENTRY, None)));
    }
    if request::is_review(call) {
        footprint.merge(&authorization(call.object.namespace.as_deref()));
    }
    Ok(footprint)
}

async fn facts_of_write(call: &Call, view: &mut View, kinds: &Kinds) -> Result<Facts> {
    let (object, body, mut facts) = (&call.object, &call.body, Facts::default());
    let policies = view.get(&ObjectId::all(&known::POLICY, None)).await?;
    let parameters = items(&policies).iter().filter_map(|policy| kinds.of_manifest(&policy["spec"]["paramKind"]).ok());
    facts.parameter_kinds = parameters.cloned().collect();
    // The server gives some kinds labels of its own, and a JSON Patch can copy one from anywhere.
    if object.name.is_some() && !body.is_array() && !SELF_LABELLING.contains(&object.kind.plural.as_str()) {
        let before = view.get(object).await?;
        let labels = [&*before, body].into_iter().flat_map(|object| entries(&object["metadata"]["labels"]));
        facts.labels = Some(labels.map(|(key, value)| (key.clone(), text(value).to_owned())).collect());
    }
    let spec = &body["spec"];
    if object.is(&ACCESS_ENTRY) {
        let before = view.get(object).await?;
        let patched =
            items(body).iter().flat_map(|operation| [&operation["value"], &operation["value"]["principalArn"]]);
        let named = [&before["spec"]["principalArn"], &spec["principalArn"]].into_iter().chain(patched);
        facts.principals_written = named.filter_map(|arn| arn.as_str()).map(str::to_owned).collect();
    }
    if object.is(&known::SERVICE) {
        (facts.holds, facts.asks_for) = (allocations(&*view.get(object).await?), allocations(body));
    }
    if object.is(&known::NAMESPACE) && call.verb != Verb::Delete && call.part.is_none() {
        facts.lifecycle = match &*view.get(object).await? {
            Value::Null => Lifecycle::Begins,
            before if is_terminating(before) => Lifecycle::Ends,
            _ => Lifecycle::Continues,
        };
    }
    // Pod security goes by the namespace's labels, and a policy may.
    facts.reads_namespace = object.kind.plural == "pods" || !items(&policies).is_empty();
    Ok(facts)
}

/// The addresses and node ports that are named anywhere in a Service, a list of them or a patch.
fn allocations(value: &Value) -> BTreeSet<String> {
    const KEYS: [&str; 4] = ["clusterIP", "clusterIPs", "nodePort", "healthCheckNodePort"];
    let is_patched = text(&value["path"]).split('/').any(|part| KEYS.contains(&part));
    let mut found: BTreeSet<String> = items(value).iter().flat_map(allocations).collect();
    for (key, inner) in entries(value) {
        if KEYS.contains(&key.as_str()) || (is_patched && key == "value") {
            let named = items(inner).iter().chain([inner]).filter(|it| it.is_number() || it.is_string());
            found.extend(named.map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned)));
        } else {
            found.extend(allocations(inner));
        }
    }
    found.retain(|it| !["", "0", "None"].contains(&it.as_str()));
    found
}

pub(super) fn of_query(query: &Query) -> Footprint {
    let identity = |credential: &Credential| match credential {
        Credential::Token(token) => authentication(&token.principal, false),
        Credential::Fixed(_) => Footprint::default(),
    };
    match query {
        Query::Object(object) | Query::Terminating(object) => reading(object),
        Query::Accepts(_, credential) => identity(credential),
        Query::Allows(credential, _, object) => {
            let mut footprint = identity(credential);
            footprint.merge(&authorization(object.namespace.as_deref()));
            footprint
        }
        // It is asked only once the race is over.
        Query::Digest(_) => Footprint::default(),
    }
}

/// All that a request reads and writes, but for authentication and authorization.
pub fn of_request(target: &ObjectId, access: Access, facts: &Facts) -> Footprint {
    let mut footprint = reading_some(target, facts.selects.as_ref());
    let namespace = target.namespace.as_deref();
    if access != Access::Read {
        for kind in admission_kinds(target).into_iter().chain(&facts.parameter_kinds) {
            let scope = if kind.namespaced && !facts.parameter_kinds.contains(kind) { namespace } else { None };
            footprint.add(&ConflictKey::Members(kind, scope), AccessMode::Read, AccessReason::Admission);
        }
        if let Some(namespace) = namespace {
            footprint.add(&ConflictKey::Open(namespace), AccessMode::Read, AccessReason::Container);
            if facts.reads_namespace {
                footprint.add(
                    &ConflictKey::Object(&known::namespace(namespace)),
                    AccessMode::Read,
                    AccessReason::Container,
                );
            }
        }
    }
    if access == Access::Write {
        add_write(&mut footprint, target, facts);
    }
    footprint
}

fn add_write(footprint: &mut Footprint, target: &ObjectId, facts: &Facts) {
    let (kind, namespace) = (&*target.kind, target.namespace.as_deref());
    match target.name {
        Some(_) => footprint.add(&ConflictKey::Object(target), AccessMode::Write, AccessReason::Object),
        None => footprint.add(&ConflictKey::Purge(kind, namespace), AccessMode::Write, AccessReason::List),
    }
    for scope in [namespace, None] {
        footprint.add(&ConflictKey::Members(kind, scope), AccessMode::Part, AccessReason::List);
        for label in facts.labels.as_ref().map_or(vec![None], |labels| labels.iter().map(Some).collect()) {
            footprint.add(&ConflictKey::Labelled(kind, scope, label), AccessMode::Part, AccessReason::List);
        }
    }
    for principal in &facts.principals_written {
        footprint.add(
            &ConflictKey::AccessEntryOf(aws_auth::canonical(principal)),
            AccessMode::Write,
            AccessReason::Identity,
        );
    }
    // What the server picks by itself collides only by chance, and not by order.
    for held in &facts.holds {
        footprint.add(&ConflictKey::Allocation(held), AccessMode::Part, AccessReason::Allocation);
    }
    for taken in facts.asks_for.difference(&facts.holds) {
        footprint.add(&ConflictKey::Allocation(taken), AccessMode::Write, AccessReason::Allocation);
    }
    if target.is(&known::NAMESPACE) && facts.lifecycle != Lifecycle::Continues {
        footprint.add(&ConflictKey::Open(target.name()), AccessMode::Write, AccessReason::Object);
        if facts.lifecycle == Lifecycle::Ends {
            footprint.add(&ConflictKey::Contents(target.name()), AccessMode::Write, AccessReason::Object);
        }
    }
    if target.is(&known::DEFINITION)
        && let Some((_, group)) = target.name().split_once('.')
    {
        footprint.add(&ConflictKey::Group(group), AccessMode::Part, AccessReason::Object);
    }
}

fn has_own_status(object: &ObjectId) -> bool {
    workload::is_ready_late(object) || object.is(&known::RESOURCE_QUOTA)
}

/// The footprint of a controller's write of the status alone. It does not conflict with a read that has no use for the
/// status.
pub(crate) fn writing_status(target: &ObjectId) -> Footprint {
    let mut footprint = reading(target);
    footprint.add(&ConflictKey::Status(target), AccessMode::Write, AccessReason::Readiness);
    for scope in [target.namespace.as_deref(), None] {
        footprint.add(
            &ConflictKey::Status(&ObjectId::all(&target.kind, scope)),
            AccessMode::Part,
            AccessReason::Readiness,
        );
    }
    footprint
}

pub(crate) fn reading_status(target: &ObjectId) -> Footprint {
    let mut footprint = Footprint::default();
    footprint.add(&ConflictKey::Status(target), AccessMode::Read, AccessReason::Readiness);
    footprint
}

/// The footprint of any write of an object.
pub fn writing(target: &ObjectId) -> Footprint {
    of_request(target, Access::Write, &Facts::default())
}

/// The footprint of a write that commutes with others like it, and with no other use of the object.
pub fn writing_part(target: &ObjectId) -> Footprint {
    let mut footprint = Footprint::default();
    footprint.add(&ConflictKey::Object(target), AccessMode::Part, AccessReason::Object);
    footprint.add(
        &ConflictKey::Members(&target.kind, target.namespace.as_deref()),
        AccessMode::Part,
        AccessReason::List,
    );
    footprint
}

/// The footprint of asking which kinds one group has, or any group.
pub fn look_up(group: Option<&str>) -> Footprint {
    let mut footprint = Footprint::default();
    footprint.add(
        &group.map_or(ConflictKey::Members(&known::DEFINITION, None), ConflictKey::Group),
        AccessMode::Read,
        AccessReason::Definition,
    );
    footprint.add(&ConflictKey::Purge(&known::DEFINITION, None), AccessMode::Read, AccessReason::Definition);
    footprint
}

/// The footprint of reading an object, or a set of objects.
pub fn reading(target: &ObjectId) -> Footprint {
    reading_some(target, None)
}

fn reading_some(target: &ObjectId, selects: Option<&ObjectLabel>) -> Footprint {
    let mut footprint = Footprint::default();
    let (kind, namespace) = (&*target.kind, target.namespace.as_deref());
    match target.name {
        Some(_) => footprint.add(&ConflictKey::Object(target), AccessMode::Read, AccessReason::Object),
        None if selects.is_none() => {
            footprint.add(&ConflictKey::Members(kind, namespace), AccessMode::Read, AccessReason::List)
        }
        None => {
            for label in [selects, None] {
                footprint.add(&ConflictKey::Labelled(kind, namespace, label), AccessMode::Read, AccessReason::List)
            }
        }
    }
    if has_own_status(target) {
        footprint.add(&ConflictKey::Status(target), AccessMode::Read, AccessReason::Readiness);
    }
    for scope in [namespace, None] {
        footprint.add(&ConflictKey::Purge(kind, scope), AccessMode::Read, AccessReason::List);
    }
    if let Some(namespace) = namespace {
        footprint.add(&ConflictKey::Contents(namespace), AccessMode::Read, AccessReason::Container);
    }
    if !kind.is_built_in() {
        footprint.add(&ConflictKey::Object(&known::definition_of(kind)), AccessMode::Read, AccessReason::Definition);
        footprint.add(&ConflictKey::Purge(&known::DEFINITION, None), AccessMode::Read, AccessReason::Definition);
    }
    footprint
}

/// What decides whether the principal is let in.
pub fn authentication(principal: &str, has_access_entry: bool) -> Footprint {
    let mut footprint = Footprint::default();
    footprint.add(
        &ConflictKey::AccessEntryOf(aws_auth::canonical(principal)),
        AccessMode::Read,
        AccessReason::Identity,
    );
    footprint.add(&ConflictKey::Purge(&ACCESS_ENTRY, None), AccessMode::Read, AccessReason::Identity);
    if !has_access_entry {
        footprint.include(&reading(&AWS_AUTH), AccessReason::IdentityMap);
    }
    footprint
}

/// The RBAC objects that decide a request in this namespace.
pub fn authorization(namespace: Option<&str>) -> Footprint {
    let mut footprint = Footprint::default();
    for kind in known::rbac() {
        footprint.add(
            &ConflictKey::Members(kind, if kind.namespaced { namespace } else { None }),
            AccessMode::Read,
            AccessReason::Authorization,
        );
    }
    footprint
}

/// The kinds that the server's admission plugins consult for a write of `target`.
fn admission_kinds(target: &ObjectId) -> Vec<&'static Arc<Kind>> {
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
