//! The server reads RBAC, namespaces and admission policies through caches that trail its writes,
//! so the request after such a write may see either state. A barrier removes that chance: it
//! rewrites a marker of the same kind, and waits until the marker has taken effect. Each cache sees
//! its kind's writes in order, so the earlier write has taken effect too.
//!
//! A barrier is passed only when a request is about to consult that cache.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use applyrace_engine::error::Result;
use applyrace_model::known::{
    self, CLUSTER_ROLE, CLUSTER_ROLE_BINDING, NAMESPACE, POLICY, POLICY_BINDING, ROLE, ROLE_BINDING,
};
use applyrace_model::{Kind, ObjectId};
use futures::future::try_join_all;
use http::Method;
use serde_json::{Value, json};

use super::ServerConnection;
use super::connection::until;

/// The name of each marker, and of the namespace that holds them.
pub(super) const MARKER: &str = "applyrace-barrier";
/// Generated names would otherwise pile up over a long run.
const MAX_STALE_NAMESPACES: usize = 1000;

#[derive(Default)]
pub(super) struct Barriers {
    /// The kinds written since their last barrier.
    stale: BTreeSet<Arc<Kind>>,
    /// The namespaces written since theirs. Admission looks up only the request's own.
    stale_namespaces: BTreeSet<String>,
    /// The namespaces in which a quota was written since that barrier.
    stale_quotas: BTreeSet<String>,
    /// Whether an admission policy was ever bound.
    has_policies: bool,
    /// The number in the last marker of each RBAC kind.
    rbac_marks: BTreeMap<Arc<Kind>, u64>,
    marks: u64,
}

fn marker(kind: &Arc<Kind>) -> ObjectId {
    ObjectId::one(kind, Some(MARKER), MARKER)
}

async fn apply(connection: &ServerConnection, kind: &Arc<Kind>, body: Value) -> Result<()> {
    let target = marker(kind);
    connection.apply(&target, &target.manifest(body)).await?.expect_success().map(drop)
}

/// The server's cheapest write: an update of an object with no field owners. For RBAC it creates, too.
async fn put(connection: &ServerConnection, kind: &Arc<Kind>, body: Value) -> Result<()> {
    let target = marker(kind);
    let mut manifest = target.manifest(body);
    manifest["metadata"]["managedFields"] = json!([{}]);
    connection.write(Method::PUT, &target.path(), &manifest).await?.expect_success().map(drop)
}

impl Barriers {
    pub(super) async fn install(connection: &ServerConnection) -> Result<Self> {
        apply(connection, &NAMESPACE, json!({})).await?;
        let mut barriers = Self { stale: known::rbac().into_iter().cloned().collect(), ..Self::default() };
        barriers.before_authorization(connection).await?;
        Ok(barriers)
    }

    pub(super) fn written(&mut self, target: &ObjectId) {
        self.stale.insert(target.kind.clone());
        self.has_policies |= target.is(&POLICY_BINDING);
        if target.is(&NAMESPACE) {
            self.stale_namespaces.insert(target.name().to_owned());
        }
        if target.is(&known::RESOURCE_QUOTA) {
            self.stale_quotas.extend(target.namespace.clone());
        }
    }

    /// Whether the barrier for quotas has to be passed before a write of `target`.
    pub(super) fn take_stale_quotas(&mut self, target: &ObjectId) -> bool {
        let is_stale = !target.is(&known::RESOURCE_QUOTA)
            && target.namespace.as_ref().is_some_and(|namespace| self.stale_quotas.contains(namespace));
        self.stale_quotas.retain(|_| !is_stale);
        is_stale
    }

    /// Whether the kind was written since this was last asked.
    pub(super) fn take_stale(&mut self, kind: &Arc<Kind>) -> bool {
        self.stale.remove(kind)
    }

    pub(super) fn next_mark(&mut self) -> u64 {
        self.marks += 1;
        self.marks
    }

    pub(super) async fn before_authorization(&mut self, connection: &ServerConnection) -> Result<()> {
        self.pass_rbac(connection, &ROLE, &ROLE_BINDING).await?;
        self.pass_rbac(connection, &CLUSTER_ROLE, &CLUSTER_ROLE_BINDING).await
    }

    /// A role's marker names a resource, and a binding's marker names a user.
    async fn pass_rbac(&mut self, connection: &ServerConnection, role: &Arc<Kind>, binding: &Arc<Kind>) -> Result<()> {
        let [role_is_stale, binding_is_stale] = [role, binding].map(|kind| self.stale.remove(kind));
        if !role_is_stale && !binding_is_stale {
            return Ok(());
        }
        let [resource, user] = [(role, role_is_stale), (binding, binding_is_stale)].map(|(kind, is_stale)| {
            let mark = self.rbac_marks.entry(kind.clone()).or_default();
            *mark += u64::from(is_stale);
            format!("{MARKER}-{}-{mark}", kind.plural)
        });
        let rules = json!({"rules": [{"apiGroups": [MARKER], "resources": [resource], "verbs": ["get"]}]});
        let role_ref = json!({"apiGroup": role.group, "kind": role.name, "name": MARKER});
        let subjects = json!({"roleRef": role_ref, "subjects": [{"kind": "User", "name": user}]});
        let writes = [(role_is_stale, role, rules), (binding_is_stale, binding, subjects)];
        try_join_all(
            writes.into_iter().filter(|(is_stale, ..)| *is_stale).map(|(_, kind, body)| put(connection, kind, body)),
        )
        .await?;
        let attributes = json!({"verb": "get", "group": MARKER, "resource": resource, "namespace": MARKER});
        let review = json!({"spec": {"user": user, "resourceAttributes": attributes}});
        until("a change to RBAC", async || connection.allows(&review).await).await
    }

    pub(super) async fn before_admission(
        &mut self,
        connection: &ServerConnection,
        method: &Method,
        target: &ObjectId,
    ) -> Result<()> {
        // Of the server's own plugins, none looks at the namespace of what is deleted.
        let is_consulted = method != Method::DELETE || self.has_policies;
        if (is_consulted
            && target.namespace.as_ref().is_some_and(|namespace| self.stale_namespaces.contains(namespace)))
            || self.stale_namespaces.len() > MAX_STALE_NAMESPACES
        {
            self.stale_namespaces.clear();
            self.pass_namespaces(connection).await?;
        }
        let is_policy = target.is(&POLICY) || target.is(&POLICY_BINDING);
        if !is_policy && self.stale.remove(&*POLICY) | self.stale.remove(&*POLICY_BINDING) {
            self.pass_policies(connection).await?;
        }
        Ok(())
    }

    /// Pod Security quotes a namespace's label in its warnings, from the cache that admission uses.
    async fn pass_namespaces(&mut self, connection: &ServerConnection) -> Result<()> {
        let version = format!("v1.{}", self.next_mark());
        let labels =
            json!({"pod-security.kubernetes.io/warn": "baseline", "pod-security.kubernetes.io/warn-version": version});
        put(connection, &NAMESPACE, json!({"metadata": {"labels": labels}})).await?;
        let probe = marker(&known::POD_TEMPLATE);
        let pod = json!({"spec": {"hostPID": true, "containers": [{"name": "probe", "image": "none"}]}});
        let (path, manifest) =
            (format!("{}?dryRun=All", probe.collection_path()), probe.manifest(json!({"template": pod})));
        until("a change to a namespace", async || {
            let answer = connection.write(Method::POST, &path, &manifest).await?;
            let mut warnings =
                answer.raw.headers().get_all(http::header::WARNING).iter().filter_map(|w| w.to_str().ok());
            Ok(warnings.any(|warning| warning.contains(&format!(":{version}\\\""))))
        })
        .await
    }

    /// The server recompiles its policies once a second, so this barrier is slow.
    async fn pass_policies(&mut self, connection: &ServerConnection) -> Result<()> {
        let mark = format!("{MARKER}-{}", self.next_mark());
        let rule =
            json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["configmaps"]});
        let policy = json!({"matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": "false", "message": mark}]});
        apply(connection, &POLICY, json!({"spec": policy})).await?;
        let selector = json!({"objectSelector": {"matchLabels": {MARKER: mark}}});
        apply(
            connection,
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
            let answer = connection.write(Method::POST, &path, &manifest).await?;
            let mut warnings =
                answer.raw.headers().get_all(http::header::WARNING).iter().filter_map(|w| w.to_str().ok());
            Ok(warnings.any(|warning| warning.contains(&format!("{mark}\""))))
        })
        .await
    }
}
