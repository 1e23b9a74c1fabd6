//! The server reads RBAC, namespaces and admission policies through caches that trail its writes,
//! so the request after such a write may see either state. A barrier removes that chance: it
//! rewrites a marker of the same kind, and waits until the marker has taken effect. Each cache sees
//! its kind's writes in order, so the earlier write has taken effect too.
//!
//! A barrier is passed only when a request is about to consult that cache.

use std::collections::BTreeSet;
use std::sync::Arc;

use http::Method;
use serde_json::{Value, json};

use super::known::{self, CLUSTER_ROLE, CLUSTER_ROLE_BINDING, NAMESPACE, POLICY, POLICY_BINDING, ROLE, ROLE_BINDING};
use super::link::until;
use super::view::review_allows;
use super::{Kind, Link, Target};
use crate::error::Result;

/// The name of each marker, and of the namespace that holds them.
pub(super) const MARKER: &str = "applyrace-barrier";

#[derive(Default)]
pub(super) struct Barriers {
    /// The kinds written since their last barrier.
    stale: BTreeSet<Arc<Kind>>,
    /// The number in each RBAC marker, in the order of `known::rbac`.
    rbac_marks: [u64; 4],
    marks: u64,
}

fn marker(kind: &Arc<Kind>) -> Target {
    Target::one(kind, Some(MARKER), MARKER)
}

async fn put(link: &Link, kind: &Arc<Kind>, body: Value) -> Result<()> {
    let target = marker(kind);
    link.apply(&target, &target.manifest(body)).await?.expect_success().map(drop)
}

impl Barriers {
    pub(super) async fn install(link: &Link) -> Result<Self> {
        put(link, &NAMESPACE, json!({})).await?;
        let mut barriers = Self { stale: known::rbac().into_iter().cloned().collect(), ..Self::default() };
        barriers.before_authorization(link).await?;
        Ok(barriers)
    }

    pub(super) fn written(&mut self, target: &Target) {
        self.stale.insert(target.kind.clone());
    }

    pub(super) fn next_mark(&mut self) -> u64 {
        self.marks += 1;
        self.marks
    }

    /// A role's marker names a resource, and a binding's marker names a user.
    pub(super) async fn before_authorization(&mut self, link: &Link) -> Result<()> {
        let pairs = [(&*ROLE, &*ROLE_BINDING, "namespaced"), (&*CLUSTER_ROLE, &*CLUSTER_ROLE_BINDING, "clustered")];
        for (index, (role, binding, scope)) in pairs.into_iter().enumerate() {
            let (role_is_stale, binding_is_stale) = (self.stale.remove(role), self.stale.remove(binding));
            if !role_is_stale && !binding_is_stale {
                continue;
            }
            self.rbac_marks[2 * index] += u64::from(role_is_stale);
            self.rbac_marks[2 * index + 1] += u64::from(binding_is_stale);
            let [resource, user] =
                [2 * index, 2 * index + 1].map(|mark| format!("{MARKER}-{scope}-{}", self.rbac_marks[mark]));
            if role_is_stale {
                put(link, role, json!({"rules": [{"apiGroups": [MARKER], "resources": [resource], "verbs": ["get"]}]}))
                    .await?;
            }
            if binding_is_stale {
                let role_ref = json!({"apiGroup": role.group, "kind": role.name, "name": MARKER});
                put(link, binding, json!({"roleRef": role_ref, "subjects": [{"kind": "User", "name": user}]})).await?;
            }
            let attributes = json!({"verb": "get", "group": MARKER, "resource": resource, "namespace": MARKER});
            let review = json!({"spec": {"user": user, "resourceAttributes": attributes}});
            until("a change to RBAC", async || review_allows(link, &review).await).await?;
        }
        Ok(())
    }

    pub(super) async fn before_admission(&mut self, link: &Link, target: &Target) -> Result<()> {
        if target.namespace.is_some() && self.stale.remove(&*NAMESPACE) {
            self.pass_namespaces(link).await?;
        }
        let is_policy = target.is(&POLICY) || target.is(&POLICY_BINDING);
        if !is_policy && self.stale.remove(&*POLICY) | self.stale.remove(&*POLICY_BINDING) {
            self.pass_policies(link).await?;
        }
        Ok(())
    }

    /// Pod Security quotes a namespace's label in its warnings, from the cache that admission uses.
    async fn pass_namespaces(&mut self, link: &Link) -> Result<()> {
        let version = format!("v1.{}", self.next_mark());
        let labels =
            json!({"pod-security.kubernetes.io/warn": "baseline", "pod-security.kubernetes.io/warn-version": version});
        put(link, &NAMESPACE, json!({"metadata": {"labels": labels}})).await?;
        let probe = marker(&known::POD_TEMPLATE);
        let pod = json!({"spec": {"hostPID": true, "containers": [{"name": "probe", "image": "none"}]}});
        let (path, manifest) =
            (format!("{}?dryRun=All", probe.collection_path()), probe.manifest(json!({"template": pod})));
        until("a change to a namespace", async || {
            let answer = link.write(Method::POST, &path, &manifest).await?;
            let mut warnings =
                answer.raw.headers().get_all(http::header::WARNING).iter().filter_map(|w| w.to_str().ok());
            Ok(warnings.any(|warning| warning.contains(&format!(":{version}\\\""))))
        })
        .await
    }

    /// The server recompiles its policies once a second, so this barrier is slow.
    async fn pass_policies(&mut self, link: &Link) -> Result<()> {
        let mark = format!("{MARKER}-{}", self.next_mark());
        let rule =
            json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["configmaps"]});
        let policy = json!({"matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": "false", "message": mark}]});
        put(link, &POLICY, json!({"spec": policy})).await?;
        let selector = json!({"objectSelector": {"matchLabels": {MARKER: mark}}});
        put(
            link,
            &POLICY_BINDING,
            json!({"spec": {"policyName": MARKER, "validationActions": ["Warn"], "matchResources": selector}}),
        )
        .await?;
        let probe = marker(&known::CONFIG_MAP);
        let (path, manifest) = (
            format!("{}?dryRun=All", probe.collection_path()),
            probe.manifest(json!({"metadata": {"labels": {MARKER: mark}}})),
        );
        until("a change to an admission policy", async || {
            let answer = link.write(Method::POST, &path, &manifest).await?;
            let mut warnings =
                answer.raw.headers().get_all(http::header::WARNING).iter().filter_map(|w| w.to_str().ok());
            Ok(warnings.any(|warning| warning.contains(&format!("{mark}\""))))
        })
        .await
    }
}
