//! Who is calling: EKS's way from a principal to a Kubernetes user.

use applyrace_engine::api::{Api, Caller, Credential, Query};
use applyrace_engine::error::Result;
use applyrace_model::ObjectId;
use applyrace_model::json::{is_terminating, items, text};
use applyrace_model::known::{ACCESS_ENTRY, AWS_AUTH};
use applyrace_scenarios::format::ADMIN;

use super::aws_auth;

/// The group that the server lets do anything, without consulting RBAC.
pub const ADMINS: &str = "system:masters";

/// An access entry that has this in its spec stands for a cluster that does not read aws-auth.
pub const IGNORES_AWS_AUTH: &str = "ignoresAwsAuth";

/// A group that starts so says that a principal is an administrator only because the policy after it is not known.
pub const UNKNOWN_RIGHTS: &str = "applyrace:unknown-policy:";

/// Stands between a group and the namespaces in which a caller has it.
const ONLY_IN: &str = " in ";

/// Returns a group that counts only for requests in some namespaces. `pattern` is a name, which may end in `*`.
pub fn scoped(group: &str, pattern: &str) -> String {
    format!("{group}{ONLY_IN}{pattern}")
}

/// Returns the caller's groups for a request in this namespace, or for one that is in none.
pub(super) fn groups_in<'c>(caller: &'c Caller, namespace: Option<&str>) -> impl Iterator<Item = &'c str> {
    caller.groups.iter().filter_map(move |group| match group.split_once(ONLY_IN) {
        Some((group, pattern)) if group.starts_with("eks:") => {
            let namespace = namespace?;
            let fits = pattern.strip_suffix('*').map_or(namespace == pattern, |start| namespace.starts_with(start));
            fits.then_some(group)
        }
        _ => Some(group),
    })
}

/// The administrator, whom RBAC never refuses.
pub fn admin() -> Caller {
    Caller { user: ADMIN.to_owned(), groups: vec![ADMINS.to_owned()] }
}

/// Whether the caller is in the administrators' group.
pub fn is_admin(caller: &Caller) -> bool {
    caller.groups.iter().any(|group| group == ADMINS)
}

/// `account` is `NAMESPACE/NAME`.
pub(crate) fn service_account(account: &str) -> Caller {
    let (namespace, name) = account.split_once('/').unwrap_or_default();
    let groups = vec!["system:serviceaccounts".to_owned(), format!("system:serviceaccounts:{namespace}")];
    Caller { user: format!("system:serviceaccount:{namespace}:{name}"), groups }
}

/// What a principal is mapped to, and by what.
pub struct Mapping {
    pub(crate) caller: Option<Caller>,
    pub(crate) has_access_entry: bool,
}

/// An access entry wins over aws-auth, whose groups are then not added.
pub async fn look_up(cluster: &mut dyn Api, principal: &str) -> Result<Mapping> {
    let entries = cluster.read(&Query::Object(ObjectId::all(&ACCESS_ENTRY, None))).await?;
    let wanted = aws_auth::canonical(principal);
    let entry = items(&entries)
        .iter()
        .find(|e| !is_terminating(e) && aws_auth::canonical(text(&e["spec"]["principalArn"])) == wanted);
    let caller = match entry.map(|entry| &entry["spec"]) {
        Some(spec) => Some(Caller {
            user: spec["username"].as_str().map_or(principal.to_owned(), |name| aws_auth::expanded(name, principal)),
            groups: items(&spec["groups"]).iter().map(|group| text(group).to_owned()).collect(),
        }),
        None if items(&entries).iter().any(|entry| entry["spec"][IGNORES_AWS_AUTH] == true) => None,
        None => aws_auth::caller(&cluster.read(&Query::Object(AWS_AUTH.clone())).await?["data"], principal),
    };
    Ok(Mapping { caller, has_access_entry: entry.is_some() })
}

/// Who this would be with a new token.
pub(super) async fn caller(cluster: &mut dyn Api, credential: &Credential) -> Result<Option<Caller>> {
    Ok(match credential {
        Credential::Fixed(caller) => Some(caller.clone()),
        Credential::Token(token) => look_up(cluster, &token.principal).await?.caller,
    })
}
