//! What holds of a cluster of either kind.

use std::{io::ErrorKind, net::TcpListener};

use applyrace_k3s::Cluster;
use http::{Request, header::CONTENT_TYPE};
use kube::Client;
use serde_json::{Value, json};

use crate::support::{assert_mentions, eventually};

/// Part of the name of the socket that the server's outside calls are sent to.
const NOWHERE: &str = "applyrace-allows-no-outside-calls";

pub async fn check(cluster: &Cluster, port: u16) {
    let client = cluster.client();
    assert_eq!(cluster.version(), "v1.34.3");
    is_ready_at_once(&client).await;
    has_no_watch_cache(&client).await;
    refuses_strangers(port).await;
    admits_pods_by_their_security_alone(&client).await;
    calls_nothing_outside(&client).await;
    if cluster.kind() == "k3s" {
        keeps_the_controllers_of_k3s_out(&client).await;
    }
    assert_eq!(cluster.death().await, None);
}

/// These are the requests that k3s would send or act on. The test image has no controller to send them.
async fn keeps_the_controllers_of_k3s_out(client: &Client) {
    post(client, "/api/v1/nodes", json!({ "metadata": { "name": "node" } })).await.unwrap();
    let finalize = async |name: &str| {
        let request = Request::patch("/api/v1/nodes/node").header(CONTENT_TYPE, "application/merge-patch+json");
        let body = json!({ "metadata": { "finalizers": [name] } }).to_string();
        client.request_text(request.body(body.into()).unwrap()).await
    };
    assert_mentions(finalize("wrangler.cattle.io/node").await.unwrap_err(), &["denied"]);
    finalize("example.test/mine").await.unwrap();

    let slice = async |service: &str| {
        let metadata = json!({ "name": "more", "labels": { "kubernetes.io/service-name": service } });
        let slice = json!({ "metadata": metadata, "addressType": "IPv4", "endpoints": [] });
        post(client, "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices", slice).await
    };
    assert_mentions(slice("kubernetes").await.unwrap_err(), &["--cluster local"]);
    slice("other").await.unwrap();
}

async fn get(client: &Client, path: &str) -> kube::Result<Value> {
    client.request(Request::get(path).body(Vec::new()).unwrap()).await
}

async fn post(client: &Client, path: &str, body: Value) -> kube::Result<Value> {
    let request = Request::post(path).header(CONTENT_TYPE, "application/json");
    client.request(request.body(body.to_string().into()).unwrap()).await
}

async fn is_ready_at_once(client: &Client) {
    for name in ["default", "kube-system", "kube-public", "kube-node-lease"] {
        get(client, &format!("/api/v1/namespaces/{name}")).await.unwrap();
    }
    let rbac = "/apis/rbac.authorization.k8s.io/v1";
    for (role, grants) in [("view", [true, false, false]), ("edit", [true, true, false]), ("admin", [true; 3])] {
        let rules = get(client, &format!("{rbac}/clusterroles/{role}")).await.unwrap()["rules"].to_string();
        assert_eq!(
            ["\"configmaps\"", "\"secrets\"", "\"rolebindings\""].map(|kind| rules.contains(kind)),
            grants,
            "{role}"
        );
    }
    for kind in ["clusterroles", "clusterrolebindings"] {
        let all = get(client, &format!("{rbac}/{kind}")).await.unwrap().to_string();
        assert!(all.contains("cluster-admin") && !all.contains("applyrace"));
    }

    let as_nobody = Request::get("/api/v1/secrets").header("Impersonate-User", "nobody");
    let refusal = client.request_text(as_nobody.body(Vec::new()).unwrap()).await.unwrap_err();
    assert_mentions(refusal, &["forbidden", "nobody"]);
}

/// Over a recent etcd, it would answer the first list of a new kind with 429.
async fn has_no_watch_cache(client: &Client) {
    let metrics = client.request_text(Request::get("/metrics").body(Vec::new()).unwrap()).await.unwrap();
    assert!(
        metrics.contains("apiserver_request_total") && !metrics.contains("apiserver_watch_cache_initializations_total")
    );
}

async fn refuses_strangers(port: u16) {
    let stranger = reqwest::Client::builder().no_proxy().danger_accept_invalid_certs(true).build().unwrap();
    for path in ["version", "readyz", "api/v1/secrets"] {
        let response = stranger.get(format!("https://127.0.0.1:{port}/{path}")).send().await;
        assert_eq!(response.unwrap().status(), 401, "{path}");
    }
}

async fn admits_pods_by_their_security_alone(client: &Client) {
    let labels = json!({ "pod-security.kubernetes.io/enforce": "restricted" });
    post(client, "/api/v1/namespaces", json!({ "metadata": { "name": "strict", "labels": labels } })).await.unwrap();
    let pod = json!({ "metadata": { "name": "pod" }, "spec": { "containers": [{ "name": "c", "image": "i" }] } });
    let create_in = async |namespace| post(client, &format!("/api/v1/namespaces/{namespace}/pods"), pod.clone()).await;

    create_in("default").await.unwrap();
    assert_mentions(create_in("strict").await.unwrap_err(), &["violates PodSecurity"]);
    assert_mentions(create_in("absent").await.unwrap_err(), &["not found"]);
}

async fn calls_nothing_outside(client: &Client) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let port = listener.local_addr().unwrap().port();
    let target = json!({ "url": format!("https://127.0.0.1:{port}/") });

    for kind in ["mutating", "validating"] {
        let webhooks = json!({ "metadata": { "name": "all" }, "webhooks": [{
            "name": "all.example.test", "clientConfig": target, "failurePolicy": "Fail",
            "sideEffects": "None", "admissionReviewVersions": ["v1"],
            "rules": [{ "operations": ["*"], "apiGroups": ["*"], "apiVersions": ["*"], "resources": ["*"] }],
        }] });
        let path = format!("/apis/admissionregistration.k8s.io/v1/{kind}webhookconfigurations");
        post(client, &path, webhooks).await.unwrap();
    }
    // Every write from here on would fail if those webhooks were in force.
    conversion_goes_nowhere(client, target).await;
    aggregation_goes_nowhere(client, port).await;
    post(client, "/api/v1/namespaces", json!({ "metadata": { "name": "last" } })).await.unwrap();

    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

async fn conversion_goes_nowhere(client: &Client, target: Value) {
    let version = |name: &str| {
        json!({
            "name": name, "served": true, "storage": name == "v1",
            "schema": { "openAPIV3Schema": { "type": "object" } },
        })
    };
    let definition = json!({ "metadata": { "name": "things.example.test" }, "spec": {
        "group": "example.test", "scope": "Cluster", "names": { "plural": "things", "kind": "Thing" },
        "versions": [version("v1"), version("v2")],
        "conversion": { "strategy": "Webhook", "webhook": { "clientConfig": target, "conversionReviewVersions": ["v1"] } },
    } });
    post(client, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition).await.unwrap();

    let thing = json!({ "apiVersion": "example.test/v2", "kind": "Thing", "metadata": { "name": "thing" } });
    let refusal = eventually("the definition is served", async || {
        let error = post(client, "/apis/example.test/v2/things", thing.clone()).await.unwrap_err();
        (!matches!(&error, kube::Error::Api(status) if status.code == 404)).then_some(error)
    });
    assert_mentions(refusal.await, &["conversion webhook", NOWHERE]);
}

async fn aggregation_goes_nowhere(client: &Client, port: u16) {
    let service =
        json!({ "metadata": { "name": "outside" }, "spec": { "type": "ExternalName", "externalName": "localhost" } });
    post(client, "/api/v1/namespaces/default/services", service).await.unwrap();
    let path = "/apis/apiregistration.k8s.io/v1/apiservices";
    let api = json!({ "metadata": { "name": "v1.outside.test" }, "spec": {
        "group": "outside.test", "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1,
        "insecureSkipTLSVerify": true, "service": { "namespace": "default", "name": "outside", "port": port },
    } });
    post(client, path, api).await.unwrap();

    let status = eventually("the server has tried the API", async || {
        let status = get(client, &format!("{path}/v1.outside.test")).await.unwrap()["status"].to_string();
        status.contains("FailedDiscoveryCheck").then_some(status)
    });
    assert_mentions(status.await, &[NOWHERE]);
}
