//! What the harness infers from the answers to writes, held against what a real server then holds.

use std::collections::BTreeSet;
use std::sync::Arc;

use applyrace_engine::api::{Api, Call, Reply};
use applyrace_k3s::{Cluster, ClusterChoice};
use applyrace_model::json::{is_terminating, items, text};
use applyrace_model::known::{ACCESS_ENTRY, CONFIG_MAP, NAMESPACE, SERVICE};
use applyrace_model::{Kind, ObjectId};
use applyrace_programs::Programs;
use bytes::Bytes;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use super::view::View;
use super::{Kubernetes, identity};

const NAMES: [&str; 2] = ["a", "a-b"];
const WRITES: usize = 500;

/// Each of these has its own way of answering a DELETE.
fn kinds() -> [(Arc<Kind>, Value); 5] {
    let pod = json!({"spec": {"nodeName": "none", "containers": [{"name": "a", "image": "a"}]}});
    [
        (CONFIG_MAP.clone(), json!({})),
        (NAMESPACE.clone(), json!({})),
        (ACCESS_ENTRY.clone(), json!({})),
        (SERVICE.clone(), json!({"spec": {"ports": [{"port": 80}]}})),
        (Kind::new("v1", "Pod", "pods", true), pod),
    ]
}

fn random_write(rng: &mut ChaCha8Rng, target: &ObjectId, body: &Value) -> http::Request<Bytes> {
    let held = json!({"metadata": {"finalizers": ["example.com/hold"]}});
    let (method, path, body) = match rng.random_range(0..12) {
        0..3 => ("POST", target.collection_path(), target.manifest(body.clone())),
        3 => ("PATCH", target.path(), held),
        4..6 => ("PATCH", target.path(), json!({"metadata": {"finalizers": null}})),
        6 => ("PATCH", format!("{}/status", target.path()), json!({"metadata": {"annotations": {"a": "b"}}})),
        7 => ("DELETE", target.path(), json!({})),
        8 => ("DELETE", target.path(), json!({"gracePeriodSeconds": 0})),
        9 => ("DELETE", target.path(), json!({"propagationPolicy": "Foreground"})),
        _ if target.is(&NAMESPACE) => ("PUT", format!("{}/finalize", target.path()), target.manifest(json!({}))),
        _ => ("DELETE", target.collection_path(), json!({})),
    };
    let content_type = if method == "PATCH" { "application/merge-patch+json" } else { "application/json" };
    let request = http::Request::builder().method(method).uri(path).header("content-type", content_type);
    request.body(body.to_string().into()).unwrap()
}

async fn assert_view_is_true(server: &mut View, target: &ObjectId, after: &str) {
    let answer = server.connection.get(&target.path()).await.unwrap();
    let live = match &target.name {
        Some(_) if answer.status == 404 => Value::Null,
        Some(_) => answer.body,
        None => (items(&answer.body["items"]).iter())
            .filter(|member| !text(&member["metadata"]["name"]).starts_with("applyrace"))
            .map(|member| ObjectId::of(&target.kind, member).manifest(member.clone()))
            .collect(),
    };
    assert_eq!(*server.get(target).await.unwrap(), live, "{target} after {after}");
}

#[tokio::test]
async fn the_view_and_admission_keep_up_with_random_writes() {
    let cluster = Cluster::start(&ClusterChoice::Local, &Programs::new()).await.unwrap();
    let mut server = Kubernetes::connect(cluster.client()).await.unwrap();
    let (mut rng, kinds) = (ChaCha8Rng::seed_from_u64(1), kinds());
    let (mut removed, mut namespace_states) = (BTreeSet::new(), BTreeSet::new());
    for _ in 0..WRITES {
        let (kind, body) = kinds.choose(&mut rng).unwrap();
        // ConfigMaps live in the namespaces that come and go. In `default`, the server keeps a Service of its own.
        let namespace = if *kind == *CONFIG_MAP { NAMES.choose(&mut rng).unwrap() } else { "kube-public" };
        let target = ObjectId::one(kind, Some(namespace), NAMES.choose(&mut rng).unwrap());
        let call = Call {
            caller: Some(identity::admin()),
            ..server.classifier().parse(&random_write(&mut rng, &target, body)).unwrap()
        };
        let (before, home) = (server.view.get(&target).await.unwrap(), applyrace_model::known::namespace(namespace));
        let home = server.view.get(&home).await.unwrap();

        let (reply, _) = server.send(&call).await.unwrap();

        let write = format!("{} {} {}", call.verb, call.request.uri(), call.body);
        for seen in [&target, &ObjectId::all(kind, Some(namespace)), &ObjectId::all(kind, None)] {
            assert_view_is_true(&mut server.view, seen, &write).await;
        }
        if !before.is_null() && server.view.get(&target).await.unwrap().is_null() {
            removed.insert((kind.name.clone(), call.verb == applyrace_model::Verb::Delete));
        }
        if let (Reply::Answer(answer), true) = (reply, call.request.method() == "POST" && before.is_null()) {
            let wanted = if home.is_null() {
                404
            } else if is_terminating(&home) {
                403
            } else {
                201
            };
            assert_eq!(answer.status, wanted, "{write}");
            namespace_states.insert(wanted);
        }
    }
    assert!(removed.len() >= 9, "too few kinds were removed both by a DELETE and by an update: {removed:?}");
    assert_eq!(namespace_states.len(), 3);
}
