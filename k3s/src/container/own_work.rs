//! k3s has controllers that no flag turns off. This keeps their work out of the trials.

use std::time::Duration;

use applyrace_programs::with_sources;
use http::{Request, header};
use kube::Client;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout};

/// The harness overlooks objects whose names start like this.
const POLICY: &str = "applyrace-barrier-k3s";
const DEADLINE: Duration = Duration::from_secs(90);
const PAUSE: Duration = Duration::from_millis(100);
/// k3s's last write at start-up has been seen 4.5 seconds after it was ready.
const QUIET: Duration = Duration::from_secs(6);
/// What k3s writes to as it starts.
const WRITTEN_AT_START: [&str; 7] = [
    "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
    "/apis/rbac.authorization.k8s.io/v1/clusterroles",
    "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings",
    "/apis/rbac.authorization.k8s.io/v1/roles",
    "/apis/rbac.authorization.k8s.io/v1/rolebindings",
    "/api/v1/configmaps",
    "/api/v1/secrets",
];
const DIALLING: &str = "k3s would connect to these addresses, so applyrace refuses them. Use --cluster local";

/// Returns once k3s has made its own objects, and can neither change a Node nor be sent to an address.
pub(crate) async fn keep_out(client: &Client, version: &str) -> Result<(), String> {
    let work = async {
        forbid(client).await?;
        if version.contains("k3s") {
            until_unchanged(|| versions(client)).await?;
        }
        Ok::<(), kube::Error>(())
    };
    let late = |_| format!("it was still writing objects of its own after {} s", DEADLINE.as_secs());
    timeout(DEADLINE, work).await.map_err(late)?.map_err(|error| with_sources(&error))
}

async fn send(client: &Client, request: http::request::Builder, body: Vec<u8>) -> kube::Result<Value> {
    let request = request.header(header::CONTENT_TYPE, "application/json").body(body);
    client.request(request.map_err(kube::Error::HttpError)?).await
}

async fn create(client: &Client, path: &str, object: Value) -> kube::Result<Value> {
    send(client, Request::post(path), object.to_string().into()).await
}

async fn forbid(client: &Client) -> kube::Result<()> {
    let rule = |group, resource, operations: &[&str]| json!({"apiGroups": [group], "apiVersions": ["v1"], "resources": [resource], "operations": operations});
    let has_finalizer = |object| format!("'wrangler.cattle.io/node' in {object}.metadata.?finalizers.orValue([])");
    let is_dialled = "request.namespace == 'default' && request.userInfo.username != 'system:apiserver' && \
        object.metadata.?labels[?'kubernetes.io/service-name'].orValue('') == 'kubernetes'";
    let policy = json!({
        "matchConstraints": {"resourceRules": [
            rule("", "nodes", &["UPDATE"]),
            rule("discovery.k8s.io", "endpointslices", &["CREATE", "UPDATE"]),
        ]},
        "validations": [
            {"expression": format!("request.kind.kind != 'Node' || !({}) || {}", has_finalizer("object"), has_finalizer("oldObject"))},
            {"expression": format!("request.kind.kind == 'Node' || !({is_dialled})"), "message": DIALLING},
        ],
    });
    let binding = json!({"policyName": POLICY, "validationActions": ["Deny"]});
    for (plural, spec) in [("validatingadmissionpolicies", policy), ("validatingadmissionpolicybindings", binding)] {
        let path = format!("/apis/admissionregistration.k8s.io/v1/{plural}");
        match create(client, &path, json!({"metadata": {"name": POLICY}, "spec": spec})).await {
            // Kubernetes has these from 1.30 on.
            Err(kube::Error::Api(status)) if status.code == 404 => return Ok(()),
            other => drop(other?),
        }
    }
    let labels = json!({"kubernetes.io/service-name": "kubernetes"});
    let probe = json!({"metadata": {"name": POLICY, "labels": labels}, "addressType": "IPv4", "endpoints": []});
    loop {
        match create(client, "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices?dryRun=All", probe.clone())
            .await
        {
            Err(kube::Error::Api(status)) if status.message.contains(DIALLING) => return Ok(()),
            other => drop(other?),
        }
        sleep(PAUSE).await;
    }
}

async fn versions(client: &Client) -> kube::Result<Vec<Value>> {
    let mut versions = Vec::new();
    for path in WRITTEN_AT_START {
        let list = send(client, Request::get(path), Vec::new()).await?;
        let objects = list["items"].as_array().into_iter().flatten();
        versions.extend(objects.map(|object| object["metadata"]["resourceVersion"].clone()));
    }
    Ok(versions)
}

async fn until_unchanged<T: PartialEq, F: Future<Output = kube::Result<T>>>(read: impl Fn() -> F) -> kube::Result<()> {
    let (mut last, mut since) = (read().await?, Instant::now());
    while since.elapsed() < QUIET {
        sleep(5 * PAUSE).await;
        let now = read().await?;
        if now != last {
            (last, since) = (now, Instant::now());
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn each_late_write_starts_the_wait_again() {
        let start = Instant::now();
        let writes = [2, 7, 12].map(Duration::from_secs);
        until_unchanged(|| async { Ok(writes.iter().filter(|at| start.elapsed() >= **at).count()) }).await.unwrap();
        assert_eq!(start.elapsed(), writes[2] + QUIET);
    }
}
