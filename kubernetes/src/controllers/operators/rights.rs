//! What an operator's service account may do, as far as the objects of the trial tell.

use applyrace_model::json::{items, text};
use applyrace_model::{ObjectId, known};
use serde_json::Value;

use crate::controllers::Objects;

/// From least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum OperatorRights {
    None,
    /// The account is there.
    Account,
    /// The operator is bound to a role that lets it write the object.
    Write,
}

fn names(binding: &Value, account: &ObjectId) -> bool {
    items(&binding["subjects"]).iter().any(|subject| {
        let namespace = subject["namespace"].as_str().or(binding["metadata"]["namespace"].as_str());
        subject["kind"] == "ServiceAccount"
            && subject["name"] == account.name()
            && namespace == account.namespace.as_deref()
    })
}

/// The bindings that name the account, each with its role.
fn bindings<'o>(account: &'o ObjectId, objects: &'o Objects) -> impl Iterator<Item = (&'o ObjectId, ObjectId)> {
    let all = known::rbac().into_iter().flat_map(|kind| objects.of_kind(kind));
    all.filter(|(_, binding)| names(binding, account)).filter_map(|(id, binding)| {
        let kind = known::rbac().into_iter().find(|kind| binding["roleRef"]["kind"] == kind.name)?;
        Some((id, ObjectId::one(kind, id.namespace.as_deref(), text(&binding["roleRef"]["name"]))))
    })
}

fn lets_write(role: &Value, target: &ObjectId) -> bool {
    let lists = |list: &Value, wanted: &[&str]| items(list).iter().any(|it| it == "*" || wanted.contains(&text(it)));
    let allows = |rule: &Value| {
        lists(&rule["apiGroups"], &[&target.kind.group])
            && lists(&rule["resources"], &[&target.kind.plural])
            && lists(&rule["verbs"], &["update", "patch"])
    };
    !role["aggregationRule"].is_null() || items(&role["rules"]).iter().any(allows)
}

/// An account or a role that was not there at the start either is taken for a part of the real cluster.
pub(super) fn of(account: &ObjectId, target: &ObjectId, objects: &Objects, at_start: &Objects) -> OperatorRights {
    let has_gone = |id: &ObjectId| objects.get(id).is_none() && at_start.get(id).is_some();
    let grants = |(binding, role): (&ObjectId, ObjectId)| {
        (binding.namespace.is_none() || binding.namespace == target.namespace)
            && !has_gone(&role)
            && objects.get(&role).is_none_or(|role| lets_write(role, target))
    };
    match (has_gone(account), bindings(account, objects).any(grants)) {
        (true, _) => OperatorRights::None,
        (false, false) => OperatorRights::Account,
        (false, true) => OperatorRights::Write,
    }
}

/// Whether the account's rights depend on this object.
pub(super) fn rest_on(account: &ObjectId, id: &ObjectId, object: &Value, objects: &Objects) -> bool {
    id == account || names(object, account) || bindings(account, objects).any(|(_, role)| role == *id)
}
