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
            user: spec["username"].as_str().unwrap_or(principal).to_owned(),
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
