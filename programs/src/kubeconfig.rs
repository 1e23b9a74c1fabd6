//! The file that points a program at a cluster.

use serde_json::{Value, json};

/// The text of a kubeconfig with one cluster and one user.
pub fn kubeconfig(cluster: Value, user: Value) -> String {
    let kubeconfig = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "applyrace",
        "contexts": [{ "name": "applyrace", "context": { "cluster": "applyrace", "user": "applyrace" } }],
        "clusters": [{ "name": "applyrace", "cluster": cluster }],
        "users": [{ "name": "applyrace", "user": user }],
    });
    kubeconfig.to_string()
}
