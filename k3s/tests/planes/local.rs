//! The local control plane. These use the pinned programs in the user's ordinary cache.

use std::{
    env, fs,
    io::ErrorKind,
    net::TcpListener,
    os::unix::fs::{FileTypeExt, PermissionsExt, symlink},
    panic::AssertUnwindSafe,
    path::{Path, PathBuf},
};

use applyrace_k3s::{Cluster, ClusterChoice, Error};
use applyrace_programs::{Program, Programs, Scratch};
use futures::FutureExt;

use crate::{
    contract,
    processes::{self, Process, named},
    support::{Role, Victim, alone, assert_mentions, await_death, entries, eventually, until},
};

async fn start() -> Result<Cluster, Error> {
    Cluster::start(&ClusterChoice::Local, &Programs::new()).await
}

/// Done outside `alone`, so that a first download has no deadline and the user's proxy.
async fn fetch_programs() {
    for program in [Program::Etcd, Program::KubeApiserver] {
        Programs::new().path(program).await.unwrap();
    }
}

fn my(name: &str) -> Process {
    named(&processes::mine(), name).unwrap()
}

fn etcd_data() -> PathBuf {
    my("etcd").flag("data-dir").into()
}

#[track_caller]
fn assert_nothing_is_left(etcd_data: &Path) {
    assert_eq!(processes::mine(), []);
    assert_eq!(entries(&env::temp_dir()), [] as [PathBuf; 0]);
    assert!(!etcd_data.exists());
}

#[tokio::test]
async fn keeps_the_contract_in_private_and_ignores_the_users_settings() {
    fetch_programs().await;
    // Stands for the user's proxy and for the user's real cluster.
    let decoy = TcpListener::bind("127.0.0.1:0").unwrap();
    decoy.set_nonblocking(true).unwrap();
    let url = format!("http://{}", decoy.local_addr().unwrap());
    let kubeconfig = tempfile::NamedTempFile::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let content = format!(
        "{{current-context: a, contexts: [{{name: a, context: {{cluster: a}}}}], \
          clusters: [{{name: a, cluster: {{server: '{url}'}}}}]}}"
    );
    fs::write(&kubeconfig, content).unwrap();
    let variables = [
        ("KUBECONFIG", kubeconfig.path().to_str().unwrap()),
        ("HTTPS_PROXY", &url),
        ("https_proxy", &url),
        ("ALL_PROXY", &url),
    ];

    alone(&variables, async {
        let cluster = start().await.unwrap();
        assert_eq!(cluster.kind(), "local");
        let (etcd, api_server, data) = (my("etcd"), my("kube-apiserver"), etcd_data());
        for environ in [etcd.file("environ"), api_server.file("environ")] {
            let names: Vec<_> = environ.split_terminator('\0').map(|pair| pair.split('=').next().unwrap()).collect();
            assert_eq!(names, ["GOGC", "GOMAXPROCS"]);
        }

        let port: u16 = api_server.flag("secure-port").parse().unwrap();
        assert_eq!(api_server.listeners(), [format!("0100007F:{port:04X}")]);
        assert_eq!(etcd.listeners(), [] as [String; 0]);
        let folders = entries(&env::temp_dir());
        let files = folders.iter().flat_map(|folder| entries(folder));
        assert_eq!(files.filter(|file| file.metadata().unwrap().file_type().is_socket()).count(), 2);
        for folder in folders.iter().chain([&data]) {
            assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o700);
        }

        contract::check(&cluster, port).await;
        cluster.stop().await;
        assert_nothing_is_left(&data);
    })
    .await;
    assert_eq!(decoy.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[tokio::test]
async fn a_panic_leaves_nothing() {
    fetch_programs().await;
    alone(&[], async {
        let cluster = start().await.unwrap();
        let data = etcd_data();
        let work = AssertUnwindSafe(async move {
            let _cluster = cluster;
            panic!("on purpose");
        });
        assert!(work.catch_unwind().await.is_err());
        assert_nothing_is_left(&data);
    })
    .await;
}

#[tokio::test]
async fn a_cancelled_start_leaves_nothing() {
    fetch_programs().await;
    alone(&[], async {
        // Spawned, which also shows that the future is `Send`.
        let starting = tokio::spawn(start());
        until("the API server runs", || named(&processes::mine(), "kube-apiserver").is_some()).await;
        let data = etcd_data();
        starting.abort();
        assert!(starting.await.unwrap_err().is_cancelled());
        assert_nothing_is_left(&data);
    })
    .await;
}

#[tokio::test]
async fn after_sigkill_the_servers_die_and_the_next_start_sweeps_but_spares_live_runs() {
    if Role::Victim.is_mine() {
        let _cluster = start().await.unwrap();
        return await_death().await;
    }
    fetch_programs().await;
    alone(&[], async {
        let mut victim = Victim::spawn(&[]).await;
        let family = processes::descendants(victim.id());
        let mut folders = entries(&env::temp_dir());
        folders.push(named(&family, "etcd").unwrap().flag("data-dir").into());

        let neighbour = start().await.unwrap();
        assert!(folders.iter().all(|folder| folder.exists()));
        assert!(family.iter().all(Process::is_alive));
        drop(neighbour);

        victim.kill().await;
        until("its servers are dead", || !family.iter().any(Process::is_alive)).await;
        assert!(folders[0].exists());
        let live = Scratch::new("live").unwrap();
        let _next = start().await.unwrap();
        assert!(!folders[0].exists());
        // Another test's sweep may be half-way through the one in shared memory.
        until("all are swept", || !folders.iter().any(|folder| folder.exists())).await;
        assert!(live.path().exists());
    })
    .await;
}

#[tokio::test]
async fn death_names_the_process_the_signal_and_the_last_log_lines() {
    fetch_programs().await;
    alone(&[], async {
        let cluster = start().await.unwrap();
        let data = etcd_data();
        for name in ["kube-apiserver", "etcd"] {
            my(name).kill();
            let ended = format!("{name} ended");
            let death = eventually(&ended, async || cluster.death().await.filter(|death| death.starts_with(&ended)));
            assert_mentions(death.await, &["SIGKILL", "last log lines:\n    "]);
        }
        drop(cluster);
        assert_nothing_is_left(&data);
    })
    .await;
}

#[tokio::test]
async fn a_server_that_exits_during_start_is_named() {
    fetch_programs().await;
    alone(&[], async {
        // An etcd in its place rejects the API server's flags.
        let bin = tempfile::tempdir().unwrap();
        symlink(Programs::new().path(Program::Etcd).await.unwrap(), bin.path().join("kube-apiserver")).unwrap();
        let programs = Programs::new().with_bin_dir(bin.path().into());
        let error = Cluster::start(&ClusterChoice::Local, &programs).await.unwrap_err();
        assert_mentions(error, &["kube-apiserver ended with exit status: 2", "last log lines", "--bin-dir"]);
        assert_eq!(processes::mine(), []);
    })
    .await;
}

#[tokio::test]
async fn the_environment_names_the_cache_and_the_mirror() {
    let cache = tempfile::tempdir().unwrap();
    // Bound, so that the port stays ours, but not listening.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let mirror = format!("http://{}", closed.local_addr().unwrap());
    let variables = [("APPLYRACE_CACHE_DIR", cache.path().to_str().unwrap()), ("APPLYRACE_MIRROR", &mirror)];
    alone(&variables, async {
        let mirror = env::var("APPLYRACE_MIRROR").unwrap();
        assert_mentions(start().await.unwrap_err(), &[&format!("cannot download etcd from {mirror}/linux-64/")]);
        assert_eq!(entries(env::var("APPLYRACE_CACHE_DIR").unwrap().as_ref()).len(), 1);
    })
    .await;
}
