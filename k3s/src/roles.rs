//! Fills the aggregated ClusterRoles (`admin`, `edit`, `view`), which is normally a job of the
//! controller manager. Without it they grant nothing.

use std::time::Duration;

use k8s_openapi::api::{
    authorization::v1::SubjectAccessReview,
    rbac::v1::{ClusterRole, ClusterRoleBinding, PolicyRule},
};
use kube::{
    Api, Client, ResourceExt,
    api::{DeleteParams, ListParams, Patch, PatchParams, PostParams},
    core::{Selector, SelectorExt},
};
use serde_json::json;

const RBAC: &str = "rbac.authorization.k8s.io";
const MARKER: &str = "applyrace-roles-aggregated";

/// Safe to repeat. The caller sets the deadline.
pub(crate) async fn aggregate(client: &Client) -> kube::Result<()> {
    let api = Api::<ClusterRole>::all(client.clone());
    let roles = api.list(&ListParams::default()).await?.items;
    let as_controller = PatchParams::apply("clusterrole-aggregation-controller").force();
    for role in roles.iter().filter(|role| role.aggregation_rule.is_some()) {
        let mut rules = Vec::new();
        collect_rules(role, &roles, &mut Vec::new(), &mut rules);
        let patch = json!({
            "apiVersion": format!("{RBAC}/v1"), "kind": "ClusterRole",
            "metadata": { "name": role.name_any() }, "rules": rules,
        });
        api.patch(&role.name_any(), &as_controller, &Patch::Apply(patch)).await?;
    }
    wait_for_authorizer(client).await
}

/// Adds the rules that `role` ends up with. Aggregation nests: `admin` takes in `edit`, which takes
/// in `view`.
fn collect_rules(role: &ClusterRole, all: &[ClusterRole], seen: &mut Vec<String>, rules: &mut Vec<PolicyRule>) {
    if seen.contains(&role.name_any()) {
        return;
    }
    seen.push(role.name_any());
    let Some(aggregation) = &role.aggregation_rule else {
        for rule in role.rules.iter().flatten() {
            if !rules.contains(rule) {
                rules.push(rule.clone());
            }
        }
        return;
    };
    let selectors = aggregation.cluster_role_selectors.iter().flatten();
    for selector in selectors.filter_map(|selector| Selector::try_from(selector.clone()).ok()) {
        for part in all.iter().filter(|part| selector.matches(part.labels())) {
            collect_rules(part, all, seen, rules);
        }
    }
}

/// The authorizer reads roles through a cache that is filled in order. Once a role written last
/// has taken effect, so have the others.
async fn wait_for_authorizer(client: &Client) -> kube::Result<()> {
    let roles = Api::<ClusterRole>::all(client.clone());
    let bindings = Api::<ClusterRoleBinding>::all(client.clone());
    let apply = PatchParams::apply(MARKER);
    let role = json!({
        "apiVersion": format!("{RBAC}/v1"), "kind": "ClusterRole",
        "metadata": { "name": MARKER },
        "rules": [{ "verbs": ["get"], "nonResourceURLs": [format!("/{MARKER}")] }],
    });
    let binding = json!({
        "apiVersion": format!("{RBAC}/v1"), "kind": "ClusterRoleBinding",
        "metadata": { "name": MARKER },
        "roleRef": { "apiGroup": RBAC, "kind": "ClusterRole", "name": MARKER },
        "subjects": [{ "apiGroup": RBAC, "kind": "User", "name": MARKER }],
    });
    roles.patch(MARKER, &apply, &Patch::Apply(role)).await?;
    bindings.patch(MARKER, &apply, &Patch::Apply(binding)).await?;

    let reviews = Api::<SubjectAccessReview>::all(client.clone());
    let question = serde_json::from_value(json!({
        "spec": { "user": MARKER, "nonResourceAttributes": { "verb": "get", "path": format!("/{MARKER}") } },
    }))
    .map_err(kube::Error::SerdeError)?;
    loop {
        let answer = reviews.create(&PostParams::default(), &question).await?;
        if answer.status.is_some_and(|status| status.allowed) {
            break;
        }
        tokio::time::sleep(Duration::from_millis(2)).await;
    }

    bindings.delete(MARKER, &DeleteParams::default()).await?;
    roles.delete(MARKER, &DeleteParams::default()).await?;
    Ok(())
}
