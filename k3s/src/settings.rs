//! The API server settings that both kinds of cluster share, so that they give the same verdicts.

use serde_json::json;

const SHARED: [&str; 9] = [
    "anonymous-auth=false",
    "authorization-mode=Node,RBAC",
    "allow-privileged=true",
    "enable-admission-plugins=NodeRestriction",
    // Its queues would reorder requests, which is the scheduler's job.
    "enable-priority-and-fairness=false",
    "profiling=false",
    // Up to 1.30 it would serve this machine's /var/log to a change's programs.
    "enable-logs-handler=false",
    // Over a recent etcd it would serve lists, and answer 429 while it starts for a new custom kind.
    "watch-cache=false",
    // Trials write all the time, and the history is kept in memory.
    "etcd-compaction-interval=1m",
];

/// No pod runs that could answer a webhook, and the gate stands in for these.
const LEFT_TO_THE_GATE: &str =
    "disable-admission-plugins=ServiceAccount,MutatingAdmissionWebhook,ValidatingAdmissionWebhook";

/// The settings as `name=value`. `egress_file` is where the server finds [`egress_config`].
pub(crate) fn api_server(egress_file: &str) -> Vec<String> {
    let egress = format!("egress-selector-config-file={egress_file}");
    SHARED.into_iter().chain([LEFT_TO_THE_GATE]).map(String::from).chain([egress]).collect()
}

/// Those of a server that does for itself what the gate stands in for. Like EKS, it calls a Service by its endpoints.
pub(crate) fn reference_api_server() -> Vec<String> {
    SHARED.into_iter().chain(["enable-aggregator-routing=true"]).map(String::from).collect()
}

/// Sends every call that the server makes, other than to its store, through a proxy socket that
/// cannot exist. That covers conversion webhooks, aggregated APIs and the `proxy` subresources.
/// `HTTPS_PROXY` would not do, because Go never proxies loopback.
pub(crate) fn egress_config() -> String {
    let nowhere = json!({
        "proxyProtocol": "HTTPConnect",
        "transport": { "uds": { "udsName": "/dev/null/applyrace-allows-no-outside-calls" } },
    });
    json!({
        "apiVersion": "apiserver.k8s.io/v1beta1",
        "kind": "EgressSelectorConfiguration",
        "egressSelections": [
            { "name": "cluster", "connection": nowhere },
            { "name": "controlplane", "connection": nowhere },
        ],
    })
    .to_string()
}
