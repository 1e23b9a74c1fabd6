//! The Job that runs a night's shards. No pod runs here: a control plane has no nodes.

use std::os::unix::fs::symlink;
use std::process::Command;

use crate::common::{Folder, Ran};
use applyrace_k3s::{Cluster, ClusterChoice};
use applyrace_programs::{Program, Programs};
use http::{Request, header::CONTENT_TYPE};
use serde_json::{Value, json};

const JOB: &str = include_str!("../../deploy/job.yaml");
const DOCKERFILE: &str = include_str!("../../deploy/Dockerfile");
const CLAIM: &str = include_str!("../../deploy/results.yaml");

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
    // It can be started again while the last one is still there.
    create(&cluster, jobs, JOB).await.unwrap();
    let job = create(&cluster, jobs, JOB).await.unwrap();
    let labels = &job["spec"]["template"]["metadata"]["labels"];
    let label = JOB.split("metadata.labels['").nth(1).unwrap().split('\'').next().unwrap();
    assert_eq!(labels[label], job["metadata"]["name"]);
    let pod = json!({ "metadata": { "name": "shard" }, "spec": job["spec"]["template"]["spec"] });
    create(&cluster, "/api/v1/namespaces/nightly/pods", &pod.to_string()).await.unwrap();
    cluster.stop().await;
}

#[test]
fn the_jobs_indexes_cover_every_shard_of_one_seed_and_each_job_has_its_own() {
    let job: Value = serde_saphyr::from_str(JOB).unwrap();
    let (count, container) =
        (job["spec"]["completions"].as_u64().unwrap(), &job["spec"]["template"]["spec"]["containers"][0]);
    let words = |field: &str| container[field].as_array().unwrap().iter().map(|word| word.as_str().unwrap());
    let command: Vec<&str> = words("command").chain(words("args")).collect();
    let folder = Folder::new();
    symlink("/bin/echo", folder.path("applyrace")).unwrap();
    let seed_of = |name: &str, index: u64| {
        let mut pod = Command::new(command[0]);
        for variable in container["env"].as_array().unwrap() {
            pod.env(variable["name"].as_str().unwrap(), variable["value"].as_str().unwrap_or(name));
        }
        pod.args(&command[1..]).env("JOB_COMPLETION_INDEX", index.to_string());
        pod.env("PATH", format!("{}:/usr/bin:/bin", folder.path("").display()));
        let (arguments, shard) = (String::from_utf8(pod.output().unwrap().stdout).unwrap(), index + 1);
        assert!(arguments.contains(&format!("--shard {shard}/{count} ")), "{arguments}");
        assert!(arguments.ends_with(&format!("/{name}/shard-{shard}\n")), "{arguments}");
        arguments.split(' ').skip_while(|word| *word != "--seed").nth(1).unwrap().parse::<u64>().unwrap()
    };
    assert!((0..count).all(|index| seed_of("applyrace-a", index) == seed_of("applyrace-a", 0)));
    assert_ne!(seed_of("applyrace-a", 0), seed_of("applyrace-b", 0));
}

#[tokio::test]
#[ignore = "slow: a trial of every strategy"]
async fn slow_the_programs_in_the_image_are_all_that_the_library_needs() {
    let fetched = DOCKERFILE.split_once("applyrace fetch").unwrap().1.split_once('>').unwrap().0;
    let folder = Folder::new();
    for program in [Program::Etcd, Program::KubeApiserver, Program::Helm, Program::Kubectl, Program::Tofu] {
        if fetched.split_whitespace().any(|name| name == program.name()) {
            symlink(Programs::new().path(program).await.unwrap(), folder.path(program.name())).unwrap();
        }
    }
    let mut command = folder.command(&["run", "--offline", "--bin-dir", ".", "--search", "random", "--trials", "1"]);
    let ran = Ran::from(command.env("APPLYRACE_CACHE_DIR", folder.path("empty")).output().unwrap());
    assert!(folder.report().rows().iter().all(|row| row["trials"] == 1), "{ran}");
    assert!(!ran.to_string().contains("--offline"), "{ran}");
}
