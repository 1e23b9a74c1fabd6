//! The Job that runs a night's shards. No pod runs here: a control plane has no nodes.
#![allow(clippy::unwrap_used)]

mod common;

use std::os::unix::fs::symlink;
use std::process::Command;

use applyrace_k3s::{Cluster, ClusterChoice, Programs};
use common::Folder;
use http::{Request, header::CONTENT_TYPE};
use serde_json::{Value, json};

const JOB: &str = include_str!("../deploy/job.yaml");
const CLAIM: &str = include_str!("../deploy/results.yaml");

async fn create(cluster: &Cluster, path: &str, yaml: &str) -> Result<Value, String> {
    let request = Request::post(format!("{path}?fieldValidation=Strict")).header(CONTENT_TYPE, "application/yaml");
    cluster.client().request(request.body(yaml.into()).unwrap()).await.map_err(|error| error.to_string())
}

#[tokio::test]
async fn a_real_api_server_accepts_the_job_and_refuses_broken_copies() {
    let cluster = Cluster::start(&ClusterChoice::default(), &Programs::new()).await.unwrap();
    let namespace = json!({ "metadata": { "name": "nightly",
        "labels": { "pod-security.kubernetes.io/enforce": "restricted" } } });
    create(&cluster, "/api/v1/namespaces", &namespace.to_string()).await.unwrap();
    let jobs = "/apis/batch/v1/namespaces/nightly/jobs";
    for (right, wrong, complaint) in [
        ("parallelism:", "paralelism:", "unknown field"),
        ("completionMode: Indexed", "completionMode: NonIndexed", "requires indexed completion mode"),
    ] {
        let refusal = create(&cluster, jobs, &JOB.replace(right, wrong)).await.unwrap_err();
        assert!(refusal.contains(complaint), "{refusal}");
    }
    create(&cluster, "/api/v1/namespaces/nightly/persistentvolumeclaims", CLAIM).await.unwrap();
    let job = create(&cluster, jobs, JOB).await.unwrap();
    let pod = json!({ "metadata": { "name": "shard" }, "spec": job["spec"]["template"]["spec"] });
    create(&cluster, "/api/v1/namespaces/nightly/pods", &pod.to_string()).await.unwrap();
    cluster.stop().await;
}

#[test]
fn the_jobs_indexes_cover_every_shard() {
    let job: Value = serde_saphyr::from_str(JOB).unwrap();
    let (count, container) =
        (job["spec"]["completions"].as_u64().unwrap(), &job["spec"]["template"]["spec"]["containers"][0]);
    let words = |field: &str| container[field].as_array().unwrap().iter().map(|word| word.as_str().unwrap());
    let command: Vec<&str> = words("command").chain(words("args")).collect();
    let variables = container["env"].as_array().unwrap().iter();
    let variables: Vec<_> = variables.map(|it| (it["name"].as_str().unwrap(), it["value"].as_str().unwrap())).collect();
    let folder = Folder::new();
    symlink("/bin/echo", folder.path("applyrace")).unwrap();
    for (index, shard) in (0..count).zip(1..) {
        let mut pod = Command::new(command[0]);
        pod.args(&command[1..]).envs(variables.clone()).env("JOB_COMPLETION_INDEX", index.to_string());
        let arguments = String::from_utf8(pod.env("PATH", folder.path("")).output().unwrap().stdout).unwrap();
        assert!(arguments.contains(&format!("--shard {shard}/{count} ")), "{arguments}");
        assert!(arguments.ends_with(&format!("/shard-{shard}\n")), "{arguments}");
    }
}
