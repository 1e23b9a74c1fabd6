//! The webhook filter, against a server that calls its webhooks.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use applyrace_engine::api::{Api, Apis, Call, Query, Reply};
use applyrace_engine::gate::listener::tls;
use applyrace_engine::search::Footprint;
use applyrace_k3s::Cluster;
use applyrace_model::Verb;
use applyrace_model::json::{items, text};
use applyrace_programs::Programs;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper_util::rt::TokioIo;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::{eventually, request, send};
use crate::api::webhooks::AdmissionRequest;
use crate::api::{Kubernetes, identity};
use crate::filters::webhooks::{Hooked, consult, matches};

const CONFIGURATIONS: &str = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";
const WEBHOOKS: usize = 120;
const PROBE: (&str, &str) = ("POST /api/v1/namespaces/default/limitranges?dryRun=All", "metadata: {name: probe}");

/// The names of the webhooks that were called about the test's own requests.
type Called = Arc<Mutex<BTreeSet<String>>>;

/// Allows everything. Gives its URL and its certificate.
async fn start_webhook(called: Called) -> (String, String) {
    let ((acceptor, certificate), listener) = (tls().unwrap(), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let url = format!("https://{}", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let (called, handshake) = (called.clone(), acceptor.accept(stream));
            tokio::spawn(async move {
                let service = hyper::service::service_fn(async |request: http::Request<hyper::body::Incoming>| {
                    let name = request.uri().path()[1..].to_owned();
                    let mut review: Value = serde_json::from_slice(&request.collect().await?.to_bytes()).unwrap();
                    let is_own = review["request"]["userInfo"]["username"] == "tester";
                    called.lock().unwrap().extend(is_own.then_some(name));
                    review["response"] = json!({"uid": review["request"]["uid"], "allowed": true});
                    Ok::<_, hyper::Error>(http::Response::new(Full::new(Bytes::from(review.to_string()))))
                });
                let stream = TokioIo::new(handshake.await.ok()?);
                hyper::server::conn::http1::Builder::new().serve_connection(stream, service).await.ok()
            });
        }
    });
    (url, certificate)
}

fn webhook(name: &str, client: Value, rule: Value) -> Value {
    json!({"name": name, "clientConfig": client, "rules": [rule], "sideEffects": "None", "admissionReviewVersions": ["v1"]})
}

fn rule(resource: &str) -> Value {
    json!({"operations": ["CREATE"], "apiGroups": [""], "apiVersions": ["v1"], "resources": [resource]})
}

fn random_webhook(rng: &mut ChaCha8Rng, name: &str, client: Value) -> Value {
    let mut pick = |options: &[&'static str]| *options.choose(rng).unwrap();
    let resources =
        ["*", "*", "*/*", "*/status", "configmaps", "namespaces", "horizontalpodautoscalers", "deployments/*"];
    let rule = json!({
        "operations": [pick(&["*", "*", "CREATE", "UPDATE", "DELETE"])],
        "apiGroups": [pick(&["*", "*", "*", "", "apps", "autoscaling"])],
        "apiVersions": [pick(&["*", "*", "v1", "v2"])],
        "resources": [pick(&resources)],
        "scope": pick(&["*", "*", "Cluster", "Namespaced"]),
    });
    let mut webhook = webhook(name, client, rule);
    webhook["matchPolicy"] = pick(&["Exact", "Equivalent"]).into();
    for selector in ["namespaceSelector", "objectSelector"] {
        let key = *["team", "team", "kubernetes.io/metadata.name"].choose(rng).unwrap();
        let term = |operator, values: &[&str]| json!({"matchExpressions": [{"key": key, "operator": operator, "values": values}]});
        webhook[selector] = match rng.random_range(0..9) {
            0 => json!({"matchLabels": {key: "a"}}),
            1 => term("In", &["b"]),
            2 => term("NotIn", &["a"]),
            3 => term("Exists", &[]),
            4 => term("DoesNotExist", &[]),
            _ => json!({}),
        };
    }
    webhook
}

fn call(server: &Kubernetes, line: &str, body: &str) -> Call {
    let caller = applyrace_engine::api::Caller { user: "tester".to_owned(), ..identity::admin() };
    Call { caller: Some(caller), ..server.classifier().parse(&request(line, body)).unwrap() }
}

async fn answer(server: &mut Kubernetes, line: &str, body: &str) -> (u16, Value) {
    let Reply::Answer(answer) = server.send(&call(server, line, body)).await.unwrap().0 else { panic!("{line}") };
    (answer.status, answer.body.clone())
}

#[tokio::test]
async fn it_matches_the_webhooks_that_the_server_calls() {
    let cluster = Cluster::start_reference(&Programs::new()).await.unwrap();
    let (mut server, called) = (Kubernetes::connect(cluster.client()).await.unwrap(), Called::default());
    let ((url, certificate), rng) = (start_webhook(called.clone()).await, &mut ChaCha8Rng::seed_from_u64(1));
    let client = |name: &str| json!({"url": format!("{url}/{name}"), "caBundle": BASE64_STANDARD.encode(&certificate)});
    let names = (0..WEBHOOKS).map(|number| format!("w{number}.example.com"));
    let mut all: Vec<Value> = names.map(|name| random_webhook(rng, &name, client(&name))).collect();
    all.push(webhook("probe.example.com", client("probe.example.com"), rule("limitranges")));
    let configuration = json!({"metadata": {"name": "all"}, "webhooks": all}).to_string();
    let (status, stored) = answer(&mut server, &format!("POST {CONFIGURATIONS}"), &configuration).await;
    assert_eq!(status, 201, "{stored}");
    let is_active = async || {
        answer(&mut server, PROBE.0, PROBE.1).await;
        called.lock().unwrap().contains("probe.example.com")
    };
    assert!(eventually(&true, is_active).await);

    let scaler = "{metadata: {name: h}, spec: {maxReplicas: 1, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: d}}}";
    let deployment = "{metadata: {name: d, labels: {team: b}}, spec: {selector: {matchLabels: {a: b}}, template: \
                      {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}}}";
    let mut matched = 0;
    for (line, body) in [
        ("POST /api/v1/namespaces", "metadata: {name: a, labels: {team: a}}"),
        ("POST /api/v1/namespaces", "metadata: {name: b}"),
        ("POST /api/v1/namespaces", "metadata: {name: c}"),
        ("PATCH /api/v1/namespaces/c", "metadata: {labels: {team: b}}"),
        ("DELETE /api/v1/namespaces/c", "{}"),
        ("POST /api/v1/namespaces/a/configmaps", "metadata: {name: m}"),
        ("POST /api/v1/namespaces/a/configmaps?dryRun=All", "metadata: {name: other, labels: {team: a}}"),
        ("PATCH /api/v1/namespaces/a/configmaps/m", "[{op: add, path: /metadata/labels, value: {team: a}}]"),
        ("PUT /api/v1/namespaces/a/configmaps/m", "metadata: {name: m, labels: {team: b}}"),
        ("PATCH /api/v1/namespaces/a/configmaps/m", "metadata: {labels: {team: null}}"),
        ("DELETE /api/v1/namespaces/a/configmaps/m", "{}"),
        ("DELETE /api/v1/namespaces/a/configmaps/none", "{}"),
        (
            "PATCH /api/v1/namespaces/b/configmaps/m?fieldManager=a",
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: m, labels: {team: a}}}",
        ),
        ("DELETE /api/v1/namespaces/b/configmaps", "{}"),
        ("POST /apis/apps/v1/namespaces/b/deployments", deployment),
        ("PATCH /apis/apps/v1/namespaces/b/deployments/d/status", "status: {replicas: 1}"),
        ("POST /apis/autoscaling/v1/namespaces/a/horizontalpodautoscalers", scaler),
        ("POST /apis/rbac.authorization.k8s.io/v1/clusterroles", "metadata: {name: r, labels: {team: a}}"),
        (&format!("POST {CONFIGURATIONS}"), "metadata: {name: other}"),
    ] {
        let (call, mut ours) = (call(&server, line, body), BTreeSet::new());
        let apis = &mut Apis::new(vec![&mut server]);
        let before = if call.verb == Verb::Post {
            Arc::default()
        } else {
            apis.read(&Query::Object(call.object.clone())).await.unwrap()
        };
        if let Some(admission) = AdmissionRequest::of(&call, &before)
            && AdmissionRequest::applies_to(&call)
        {
            for webhook in items(&stored["webhooks"]) {
                let is_match = matches(&admission, &call.object, webhook, apis, &mut Footprint::default()).await;
                ours.extend(is_match.unwrap().then(|| text(&webhook["name"]).to_owned()));
            }
        }
        called.lock().unwrap().clear();
        let (status, reply) = answer(&mut server, line, body).await;
        assert!(status < 300 || line.ends_with("none"), "{line}: {reply}");
        assert_eq!(*called.lock().unwrap(), ours, "{line} {body}");
        matched += ours.len();
    }
    assert!(matched > WEBHOOKS, "only {matched} calls");
}

#[tokio::test]
async fn it_refuses_in_the_server_s_words() {
    let cluster = Cluster::start_reference(&Programs::new()).await.unwrap();
    let mut server = Kubernetes::connect(cluster.client()).await.unwrap();
    let client = json!({"service": {"namespace": "default", "name": "hook", "path": "/check"}});
    let configuration =
        json!({"metadata": {"name": "a"}, "webhooks": [webhook("a.example.com", client, rule("limitranges"))]});
    let ignore = "[{op: replace, path: /webhooks/0/failurePolicy, value: Ignore}]";
    for (line, body, words) in [
        (format!("POST {CONFIGURATIONS}"), configuration.to_string().as_str(), "not found"),
        (
            "POST /api/v1/namespaces/default/services".to_owned(),
            "{metadata: {name: hook}, spec: {selector: {a: b}, ports: [{port: 443}]}}",
            "no endpoints",
        ),
        (format!("PATCH {CONFIGURATIONS}/a"), ignore, ""),
    ] {
        assert!(answer(&mut server, &line, body).await.0 < 300, "{line}");
        let probe = call(&server, PROBE.0, PROBE.1);
        let ours = match consult(&probe, &mut Apis::new(vec![&mut server]), &mut Footprint::default()).await.unwrap() {
            Hooked::Refused(message) => (500, message),
            _ => (201, String::new()),
        };
        assert!(ours.1.contains(words) && ours.1.is_empty() == words.is_empty(), "{ours:?}");
        let real = async || {
            let (status, reply) = send(&cluster.client(), request(PROBE.0, PROBE.1)).await;
            (status, text(&reply["message"]).to_owned())
        };
        assert_eq!(eventually(&ours, real).await, ours);
    }
}
