//! Who is calling: EKS's way from a token to a Kubernetes user.

use applyrace_scenarios::format::{ADMIN, Identity};
use applyrace_scenarios::{Plan, Time};

use super::aws_auth;
use crate::error::Result;
use crate::json::{is_terminating, items, text};
use crate::server::known::{ACCESS_ENTRY, AWS_AUTH};
use crate::server::{Server, Target};

/// The group that the server lets do anything, without consulting RBAC.
pub(crate) const ADMINS: &str = "system:masters";
pub(super) const TOKEN_LIFE: Time = Time::minutes(15);

/// A Kubernetes user.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Caller {
    pub(crate) user: String,
    pub(crate) groups: Vec<String>,
}

impl Caller {
    pub(crate) fn admin() -> Self {
        Self { user: ADMIN.to_owned(), groups: vec![ADMINS.to_owned()] }
    }

    pub(super) fn is_admin(&self) -> bool {
        self.groups.iter().any(|group| group == ADMINS)
    }

    pub(crate) fn all_groups(&self) -> Vec<String> {
        self.groups.iter().cloned().chain(["system:authenticated".to_owned()]).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Token {
    pub(crate) principal: String,
    /// Two actors never hold the same token.
    pub(crate) holder: String,
    pub(crate) made: Time,
    /// How old it already was at `made`.
    pub(crate) age: Time,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Credential {
    /// Always accepted, like a client certificate.
    Fixed(Caller),
    Token(Token),
}

impl Credential {
    /// The credential of an identity's name or an ARN. A token is new at the start, and nobody's.
    pub(crate) fn of(plan: &Plan, who: &str) -> Self {
        let token = |principal: &str| {
            Self::Token(Token {
                principal: principal.to_owned(),
                holder: String::new(),
                made: Time::ZERO,
                age: Time::ZERO,
            })
        };
        match plan.identities.get(who) {
            Some(Identity { principal: Some(principal), .. }) => token(principal),
            Some(Identity { service_account: Some(account), .. }) => {
                let (namespace, name) = account.split_once('/').unwrap_or_default();
                let groups = vec!["system:serviceaccounts".to_owned(), format!("system:serviceaccounts:{namespace}")];
                Self::Fixed(Caller { user: format!("system:serviceaccount:{namespace}:{name}"), groups })
            }
            Some(Identity { user, groups, .. }) => {
                Self::Fixed(Caller { user: user.clone().unwrap_or_default(), groups: groups.clone() })
            }
            None if who == ADMIN => Self::Fixed(Caller::admin()),
            None => token(who),
        }
    }
}

pub(crate) struct Mapping {
    pub(crate) caller: Option<Caller>,
    pub(crate) has_access_entry: bool,
}

/// An access entry wins over aws-auth, whose groups are then not added.
pub(crate) async fn look_up(server: &mut Server, principal: &str) -> Result<Mapping> {
    let entries = server.get(&Target::all(&ACCESS_ENTRY, None)).await?;
    let wanted = aws_auth::canonical(principal);
    let entry = items(&entries)
        .iter()
        .find(|e| !is_terminating(e) && aws_auth::canonical(text(&e["spec"]["principalArn"])) == wanted);
    let caller = match entry.map(|entry| &entry["spec"]) {
        Some(spec) => Some(Caller {
            user: spec["username"].as_str().unwrap_or(principal).to_owned(),
            groups: items(&spec["groups"]).iter().map(|group| text(group).to_owned()).collect(),
        }),
        None => aws_auth::caller(&server.get(&AWS_AUTH).await?["data"], principal),
    };
    Ok(Mapping { caller, has_access_entry: entry.is_some() })
}
