//! The k3s code path, against the stand-in image. No test pulls from a real registry.

use std::{env, fs::File, panic::AssertUnwindSafe, path::Path, process::Command, time::Duration};

use applyrace_k3s::{Cluster, ClusterChoice, Error};
use applyrace_programs::Programs;
use futures::FutureExt;
use serde_json::{Value, json};
use tokio::{io::AsyncWriteExt, net::TcpListener, time::timeout};

use crate::{
    contract,
    support::{Role, Victim, alone, assert_mentions, await_death, eventually, until},
};

const IMAGE: &str = "applyrace-test-k3s:local";

async fn start(image: &str) -> Result<Cluster, Error> {
    Cluster::start(&ClusterChoice::K3s { image: image.into() }, &Programs::new().offline()).await
}

fn docker(arguments: &[&str]) -> String {
    let output = Command::new("docker").args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().into()
}

/// The containers, running or not, whose owner has this process's `TMPDIR`.
fn containers() -> Vec<String> {
    let format = r#"{{.ID}} {{.Label "applyrace.owner"}}"#;
    let listing = docker(&["ps", "--all", "--filter=label=applyrace.owner", "--format", format]);
    let rows = listing.lines().filter_map(|row| row.split_once(' '));
    rows.filter(|(_, owner)| Path::new(owner).starts_with(env::temp_dir())).map(|(id, _)| id.into()).collect()
}

/// Like `alone`, and one test at a time, since any start sweeps the whole engine. The body must
/// leave no container.
async fn alone_with_docker(body: impl Future<Output = ()>) {
    let turn = File::create(Path::new(env!("CARGO_TARGET_TMPDIR")).join("docker.lock")).unwrap();
    if !Role::Alone.is_mine() {
        // Whoever holds it has a deadline.
        turn.lock().unwrap();
    }
    alone(&[], async {
        body.await;
        assert_eq!(containers(), [] as [String; 0]);
    })
    .await;
}

#[tokio::test]
async fn a_missing_engine_is_named() {
    let empty = tempfile::tempdir().unwrap();
    let host = format!("unix://{}/absent.sock", empty.path().display());
    alone(&[("DOCKER_HOST", &host)], async {
        assert_mentions(start(IMAGE).await.unwrap_err(), &["needs Docker", "absent.sock", "--cluster local"]);
    })
    .await;
}

#[tokio::test]
#[ignore = "needs Docker and the test image: run k3s/test-image/build"]
async fn docker_keeps_the_contract_unprivileged_and_on_loopback() {
    alone_with_docker(async {
        let cluster = start(IMAGE).await.unwrap();
        assert_eq!(cluster.kind(), "k3s");
        let details: Value = serde_json::from_str(&docker(&["inspect", &containers()[0]])).unwrap();
        assert_eq!(details[0]["HostConfig"]["Privileged"], false);
        let ports = &details[0]["NetworkSettings"]["Ports"];
        let port = ports["6443/tcp"][0]["HostPort"].as_str().unwrap();
        assert_eq!(*ports, json!({ "6443/tcp": [{ "HostIp": "127.0.0.1", "HostPort": port }] }));

        contract::check(&cluster, port.parse().unwrap()).await;

        cluster.stop().await;
        let volume = details[0]["Mounts"][0]["Name"].as_str().unwrap();
        assert!(!docker(&["volume", "ls", "--quiet"]).contains(volume));
    })
    .await;
}

#[tokio::test]
#[ignore = "needs Docker and the test image: run k3s/test-image/build"]
async fn docker_a_panic_leaves_nothing() {
    alone_with_docker(async {
        let cluster = start(IMAGE).await.unwrap();
        let work = AssertUnwindSafe(async move {
            let _cluster = cluster;
            panic!("on purpose");
        });
        assert!(work.catch_unwind().await.is_err());
    })
    .await;
}

#[tokio::test]
#[ignore = "needs Docker and the test image: run k3s/test-image/build"]
async fn docker_a_start_cancelled_at_any_stage_leaves_nothing() {
    alone_with_docker(async {
        for milliseconds in [1, 20, 60, 200, 700] {
            drop(timeout(Duration::from_millis(milliseconds), start(IMAGE)).await);
            assert_eq!(containers(), [] as [String; 0], "cancelled after {milliseconds} ms");
        }
    })
    .await;
}

#[tokio::test]
#[ignore = "needs Docker and the test image: run k3s/test-image/build"]
async fn docker_the_container_goes_soon_after_sigkill() {
    if Role::Victim.is_mine() {
        let _cluster = start(IMAGE).await.unwrap();
        return await_death().await;
    }
    alone_with_docker(async {
        let mut victim = Victim::spawn(&[]).await;
        assert_eq!(containers().len(), 1);
        victim.kill().await;
        until("the container is gone", || containers().is_empty()).await;
        // Even a start that fails sweeps the folder that is left.
        start("applyrace-test-absent:local").await.unwrap_err();
    })
    .await;
}

#[tokio::test]
#[ignore = "needs Docker and the test image: run k3s/test-image/build"]
async fn docker_the_next_start_sweeps_a_killed_runs_container_but_not_a_live_one() {
    if Role::Victim.is_mine() {
        let _cluster = start(IMAGE).await.unwrap();
        return await_death().await;
    }
    alone_with_docker(async {
        // With no `docker` command, the victim's watchdog cannot remove the container.
        let mut victim = Victim::spawn(&[("PATH", "/dev/null")]).await;
        let victims = containers().remove(0);
        drop(start(IMAGE).await.unwrap());
        victim.kill().await;
        assert_eq!(containers(), [victims.as_str()]);

        let _next = start(IMAGE).await.unwrap();
        assert!(!containers().contains(&victims));
    })
    .await;
}

#[tokio::test]
#[ignore = "needs Docker and the test image: run k3s/test-image/build"]
async fn docker_death_names_the_container_and_its_last_log_lines() {
    alone_with_docker(async {
        let cluster = start(IMAGE).await.unwrap();
        let id = containers().remove(0);
        docker(&["kill", &id]);
        let death = eventually("it has died", async || cluster.death().await).await;
        assert_mentions(death, &["container applyrace-k3s-", "status 137", "last log lines"]);
        docker(&["rm", "--volumes", &id]);
        assert_mentions(cluster.death().await.unwrap(), &["was removed"]);
    })
    .await;
}

#[tokio::test]
#[ignore = "needs Docker and the test image: run k3s/test-image/build"]
async fn docker_a_container_that_fails_to_start_is_explained() {
    alone_with_docker(async {
        for (entrypoint, causes) in [
            (r#"["/bin/k3s", "server", "--bogus"]"#, ["exited with status 1", "not defined: -bogus"]),
            (r#"["/bin/absent"]"#, ["did not start", "/bin/absent"]),
        ] {
            let broken = format!("applyrace-test-broken:{}", std::process::id());
            let base = docker(&["create", IMAGE]);
            docker(&["commit", "--change", &format!("ENTRYPOINT {entrypoint}"), &base, &broken]);
            docker(&["rm", "--volumes", &base]);
            let outcome = start(&broken).await;
            docker(&["rmi", &broken]);
            assert_mentions(outcome.unwrap_err(), &[causes[0], causes[1], &broken, "--image"]);
        }
    })
    .await;
}

#[tokio::test]
#[ignore = "needs Docker and the test image: run k3s/test-image/build"]
async fn docker_a_missing_image_is_named() {
    alone_with_docker(async {
        let registry = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let image = format!("{}/absent:v1", registry.local_addr().unwrap());
        tokio::spawn(async move {
            while let Ok((mut stream, _)) = registry.accept().await {
                let _ = stream.write_all(b"HTTP/1.1 404 Not Found\r\ncontent-length: 0\r\n\r\n").await;
            }
        });
        assert_mentions(start(&image).await.unwrap_err(), &[&image, "--offline forbids"]);

        let choice = ClusterChoice::K3s { image: image.clone() };
        let error = Cluster::start(&choice, &Programs::new()).await.unwrap_err();
        assert_mentions(error, &[&image, "cannot pull it", "--image", "--cluster local"]);
    })
    .await;
}
