//! EKS's access policies. EKS has an authorizer of its own for them. Here each is a ClusterRole that is bound to a group,
//! and a principal is in that group for the requests that lie within the policy's scope.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use applyrace_kubernetes::api::identity::{self, ADMINS, UNKNOWN_RIGHTS};
use applyrace_model::json::{items, text};
use applyrace_model::{ObjectId, known};
use serde::Deserialize;
use serde_json::{Value, json};

pub(super) const CLUSTER_ADMIN: &str = "AmazonEKSClusterAdminPolicy";

#[derive(Deserialize)]
struct SharedRules {
    policies: Vec<String>,
    rules: Vec<Value>,
}

/// The rules of each policy, by its name. A test reads the file, so it does not fail to parse here.
static POLICIES: LazyLock<BTreeMap<String, Vec<Value>>> = LazyLock::new(|| {
    let mut all: BTreeMap<String, Vec<Value>> = BTreeMap::new();
    for shared in serde_saphyr::from_str::<Vec<SharedRules>>(include_str!("policies.yaml")).unwrap_or_default() {
        for policy in shared.policies {
            all.entry(policy).or_default().extend(shared.rules.iter().cloned());
        }
    }
    all
});

fn group_of(policy: &str) -> String {
    format!("eks:{policy}")
}

/// Returns the ClusterRole and the binding of each policy.
pub fn policy_manifests() -> Vec<Value> {
    let mut manifests = Vec::new();
    for (policy, rules) in POLICIES.iter() {
        let (name, rbac) = (group_of(policy), &known::CLUSTER_ROLE.group);
        let binding = json!({
            "roleRef": {"apiGroup": rbac, "kind": "ClusterRole", "name": name},
            "subjects": [{"apiGroup": rbac, "kind": "Group", "name": name}],
        });
        manifests.push(ObjectId::one(&known::CLUSTER_ROLE, None, &name).manifest(json!({"rules": rules})));
        manifests.push(ObjectId::one(&known::CLUSTER_ROLE_BINDING, None, &name).manifest(binding));
    }
    manifests
}

/// Returns the groups that an association puts its principal in.
pub(super) fn groups_of(association: &Value) -> Vec<String> {
    let (policy, scope) =
        (text(&association["policyArn"]).rsplit('/').next().unwrap_or_default(), &association["accessScope"]);
    if !POLICIES.contains_key(policy) {
        // A refusal would blame the change for what is not known of the policy.
        vec![ADMINS.to_owned(), format!("{UNKNOWN_RIGHTS}{policy}")]
    } else if scope["type"] == "namespace" {
        items(&scope["namespaces"])
            .iter()
            .map(|namespace| identity::scoped(&group_of(policy), text(namespace)))
            .collect()
    } else if policy == CLUSTER_ADMIN {
        vec![ADMINS.to_owned()]
    } else {
        vec![group_of(policy)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_policy_has_the_rights_of_the_lesser_ones() {
        let allows = |policy: &str, verb: &str, resource: &str| {
            let has = |list: &Value, wanted: &str| items(list).iter().any(|it| it == wanted || it == "*");
            POLICIES[&format!("AmazonEKS{policy}Policy")]
                .iter()
                .any(|it| has(&it["verbs"], verb) && has(&it["resources"], resource))
        };
        let of_each = |verb, resource| {
            ["View", "AdminView", "Edit", "Admin", "ClusterAdmin"].map(|it| allows(it, verb, resource))
        };
        assert_eq!(of_each("get", "configmaps"), [true; 5]);
        assert_eq!(of_each("get", "secrets"), [false, true, true, true, true]);
        assert_eq!(of_each("patch", "configmaps"), [false, false, true, true, true]);
        assert_eq!(of_each("create", "rolebindings"), [false, false, false, true, true]);
        assert_eq!(of_each("create", "namespaces"), [false, false, false, false, true]);
    }
}
