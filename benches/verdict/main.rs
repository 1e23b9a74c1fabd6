//! What a whole command costs, each beside the thing that it is best compared with. The arguments choose rows by name.
//!
//! `docs/performance.md` has the method of each row, and the variables that two of them need.
#![allow(missing_docs, clippy::unwrap_used)]

mod inputs;
mod measure;

use std::path::Path;
use std::sync::Arc;

use applyrace_harness::{Harness, TerraformChange};
use applyrace_k3s::ClusterChoice;
use applyrace_model::Tool;
use applyrace_programs::{Confinement, GateNetwork, Job, Program, Programs, Protection};
use applyrace_terraform::source::{Folder, Package};
use tempfile::TempDir;

use self::inputs::{case, commit, services, twelve_groups, write};
use self::measure::{Run, compare, peak_megabytes, seconds};

const FOLDERS: [&str; 5] = ["change", "--before", "before", "--after", "after"];
const FIXES: [&str; 5] = [
    "fix-count-shift-wipes-table",
    "fix-moves-table-not-user-pool",
    "fix-drops-guard-wipes-table",
    "fix-import-hard-codes-default",
    "role-renamed-wants-moved",
];
const EKS_MODULES: [(&str, &str); 4] = [("eks", "19.21.0"), ("eks", "20.37.2"), ("kms", "2.1.0"), ("vpc", "5.21.0")];

/// The tool starts the real provider here, so it runs in a network namespace that has nothing but loopback.
async fn validate() {
    let (programs, dir) = (Programs::new(), case("attachment-rekeyed"));
    let (tool, provider) = (programs.path(Program::Tofu).await.unwrap(), programs.build(Program::AwsProvider));
    let mirror = dir.path().join("mirror");
    let place = mirror.join(format!("registry.opentofu.org/hashicorp/aws/{}/linux_amd64", provider.version));
    std::fs::create_dir_all(&place).unwrap();
    std::os::unix::fs::symlink(programs.path_of(provider).await.unwrap(), place.join("terraform-provider-aws"))
        .unwrap();
    let copy = case("attachment-rekeyed");
    let network = Arc::new(GateNetwork::namespace().await.unwrap());
    let confinement = Confinement::new(Protection::None { why: String::new() }).on(network);
    let command = confinement.command(&tool, Job::ToolWithProviders).into_std();
    let tofu = |words: &[&str]| Run::of(&command, &copy.path().join("after"), 0).with(words);
    seconds(&[tofu(&["init", "-plugin-dir", mirror.to_str().unwrap()])]);
    compare("change, against validate", 5, &[Run::applyrace(dir.path(), &FOLDERS, 1)], &[tofu(&["validate"])]);
}

fn groups() {
    let (racing, safe) = (twelve_groups(true), twelve_groups(false));
    let runs = [Run::applyrace(racing.path(), &FOLDERS, 1), Run::applyrace(safe.path(), &FOLDERS, 0)];
    compare("one race among twelve groups, against none", 3, &runs[..1], &runs[1..]);
}

fn fix() {
    let dirs = FIXES.map(case);
    let without = dirs.each_ref().map(|dir| Run::applyrace(dir.path(), &FOLDERS, 1));
    compare("--fix, against no fix", 1, &without.clone().map(|run| run.with(&["--fix"])), &without);
}

/// The second review is of another push, with the same base.
fn second_review() {
    let ([first, second], states) = ([(); 2].map(|()| TempDir::new().unwrap()), TempDir::new().unwrap());
    for (dir, days) in [(&first, 30), (&second, 60)] {
        write(dir.path(), "main.tf", &services("", 100, 7));
        commit(dir.path());
        write(dir.path(), "main.tf", &services("", 100, days));
    }
    let review = |dir: &TempDir| Run::applyrace(dir.path(), &["review", "--against", "main"], 0);
    seconds(&[review(&first).keeping_states_in(states.path())]);
    compare(
        "a second review, against the first",
        3,
        &[review(&second).keeping_states_in(states.path())],
        &[review(&first)],
    );
}

/// With no `exec` block, as a plain apply would run that.
fn eks_side(dir: &Path, name: &str) -> Folder {
    let without_exec = |text: String| match text.split_once("  exec {") {
        Some((before, rest)) => before.to_owned() + rest.split_once('}').unwrap().1,
        None => text,
    };
    let read = |file: &str| std::fs::read_to_string(dir.join(name).join(file)).unwrap();
    Folder::Files(["common.tf", "eks.tf"].map(|file| (file.to_owned(), without_exec(read(file)))).into())
}

async fn eks() {
    let (dir, mut modules) = (case("eks-v19-to-v20"), Vec::new());
    let mut whole = Run::applyrace(dir.path(), &FOLDERS, 1);
    for (name, version) in EKS_MODULES {
        let Some(folder) = std::env::var_os("APPLYRACE_TEST_MODULES") else { break };
        let (source, copy) =
            (format!("terraform-aws-modules/{name}/aws"), Path::new(&folder).join(format!("{name}-{version}")));
        whole = whole.with(&[&format!("--module={source}@{version}={}", copy.display())]);
        modules.push(Package { source, version: Some(version.to_owned()), dir: copy });
    }
    let (megabytes, ours) = (peak_megabytes(std::slice::from_ref(&whole)), seconds(&[whole]));
    let [before, after] = ["before", "after"].map(|name| eks_side(dir.path(), name));
    let mut change = TerraformChange { before, ..TerraformChange::new(Tool::Tofu, after) };
    change.inputs.modules = modules;
    let mut harness = Harness::start(&ClusterChoice::Local, &Programs::new().with_real_waiters()).await.unwrap();
    let plain = harness.time_plain_applies(change).await.unwrap().as_secs_f64();
    harness.stop().await;
    println!(
        "the EKS module's upgrade, against plain applies: {:.2} times, {ours:.1} s against {plain:.1} s; {megabytes} MB",
        ours / plain
    );
}

/// Ten roots in AWS and ten in a cluster, each with a small and safe change.
fn roots() {
    let dir = TempDir::new().unwrap();
    let write_roots = |value: u8| {
        for number in 0..10 {
            let map = format!("metadata {{ name = \"app-{number}\" }}\ndata = {{ days = {value} }}");
            write(dir.path(), &format!("aws-{number}/main.tf"), &services(&format!("r{number}-"), 1, value));
            let resource = format!("resource \"kubernetes_config_map_v1\" \"app\" {{\n{map}\n}}\n");
            write(dir.path(), &format!("cluster-{number}/main.tf"), &resource);
        }
    };
    write_roots(7);
    commit(dir.path());
    write_roots(30);
    let mut changes = Vec::new();
    for root in (0..10).flat_map(|number| [format!("aws-{number}"), format!("cluster-{number}")]) {
        changes.push(Run::applyrace(dir.path(), &["change", "--against", "main", "--after", &root], 0));
    }
    let review = Run::applyrace(dir.path(), &["review", "--against", "main"], 0);
    compare("a review of 20 roots, against 20 changes", 1, &[review], &changes);
}

fn library() {
    let Some(earlier) = std::env::var_os("APPLYRACE_EARLIER_BINARY") else {
        return println!("the library: not measured, as APPLYRACE_EARLIER_BINARY is not set");
    };
    let dir = TempDir::new().unwrap();
    let earlier = Run::of(&std::process::Command::new(earlier), dir.path(), 0).with(&["run", "--seed", "1"]);
    compare("the library, against an earlier binary", 1, &[Run::applyrace(dir.path(), &["run"], 0)], &[earlier]);
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let names: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let is_wanted = |name: &str| names.is_empty() || names.iter().any(|wanted| wanted == name);
    if is_wanted("validate") {
        validate().await;
    }
    let rows: [(&str, fn()); 5] =
        [("groups", groups), ("fix", fix), ("second-review", second_review), ("roots", roots), ("library", library)];
    for (name, row) in rows {
        if is_wanted(name) {
            row();
        }
    }
    if is_wanted("eks") {
        eks().await;
    }
}
