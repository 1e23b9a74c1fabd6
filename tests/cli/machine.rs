//! `doctor`, `fetch`, and machines that nothing is pinned for.

use std::os::unix::fs::symlink;

use crate::common::{Folder, Ran};

/// With an empty cache and no Docker, on `platform`.
fn on(platform: &str, folder: &Folder, arguments: &[&str]) -> Ran {
    let mut command = folder.command(arguments);
    command.env("APPLYRACE_PLATFORM", platform).env("APPLYRACE_CACHE_DIR", folder.path("cache"));
    command.env("DOCKER_HOST", format!("unix://{}", folder.path("no.sock").display()));
    command.env("PATH", format!("{}:/usr/bin:/bin", folder.path("path").display())).output().unwrap().into()
}

#[test]
fn doctor_starts_what_is_there_and_names_what_is_not() {
    let folder = Folder::new();
    folder.run(&["fetch", "etcd", "kube-apiserver", "tofu"]).exits(0);
    folder.run(&["doctor", "--offline"]).exits(0).says("started v1.34.3");
    on("linux-64", &folder, &["doctor"]).exits(0).says("MB to fetch").says("no engine answers");
    on("linux-64", &folder, &["doctor", "--offline"]).exits(3).says("cannot start");
    on("none", &folder, &["doctor"]).exits(3).says("k3s cluster (in use)").says("init fetches it");
    assert!(!folder.path("cache").exists());
    folder.run(&["fetch", "helm@2"]).exits(2).says("3.19.0");
}

#[test]
fn with_no_pins_the_tools_come_from_path_and_the_providers_from_init() {
    let folder = Folder::new();
    let fetched = folder.run(&["fetch", "etcd", "kube-apiserver", "tofu"]).exits(0).stdout;
    folder.write("path/.keep", "");
    for path in fetched.lines() {
        symlink(path, folder.path("path").join(path.rsplit('/').next().unwrap())).unwrap();
    }
    folder.write("own/main.tf", "resource \"terraform_data\" \"a\" {}");
    folder.write("other/main.tf", "resource \"null_resource\" \"a\" {}");
    let change = |after| on("none", &folder, &["change", "--cluster", "local", "--offline", "--after", after]);
    change("own").exits(0).says("SURVIVES");
    let ran = change("other").exits(2).says("None is pinned for this platform");
    assert!(!ran.to_string().contains("k3s"), "{ran}");
}
