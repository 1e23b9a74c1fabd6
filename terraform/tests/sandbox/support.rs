//! Folders to test with, and running the tools in them.

use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use applyrace_model::Tool;
use applyrace_programs::{Program, Programs, Supervised};
use applyrace_terraform::FolderError;
use applyrace_terraform::process::isolate;
use applyrace_terraform::sandbox::{Auth, ClusterConnection, Inputs, Sandbox, WorkingCopy};
use applyrace_terraform::source::Folder;
use serde_json::Value;
use tempfile::TempDir;
use tokio::{process::Command, sync::OnceCell, time::timeout};
use walkdir::WalkDir;

pub const TOOLS: [Tool; 2] = [Tool::Tofu, Tool::Terraform];

/// The pinned programs, and offline, so that no mistake sends a tool to a registry. These tests are of what is done to
/// the files, which is all that a machine with no sandbox has.
pub async fn programs() -> Programs {
    use Program::*;
    static FETCHED: OnceCell<()> = OnceCell::const_new();
    let fetch = async {
        let programs = [Tofu, Terraform, ExternalProvider, KubernetesProvider, HelmProvider, KubectlProvider];
        for build in programs.into_iter().flat_map(Program::defaults) {
            Programs::new().path_of(build).await.unwrap();
        }
    };
    FETCHED.get_or_init(|| fetch).await;
    Programs::new().offline().unconfined().allowing_read(env::temp_dir().canonicalize().unwrap())
}

/// For configurations that never connect.
pub fn no_cluster() -> ClusterConnection {
    ClusterConnection { host: "https://127.0.0.1:0".into(), ca_pem: String::new(), auth: Auth::Token("unused".into()) }
}

pub async fn prepare(
    tool: Tool,
    folders: &[Folder],
    inputs: &Inputs,
) -> Result<(Sandbox, Vec<WorkingCopy>), FolderError> {
    let (sandbox, copies) = Sandbox::prepare(tool, &programs().await, None, folders, inputs).await?;
    sandbox.connect(&no_cluster())?;
    Ok((sandbox, copies))
}

pub fn main_tf(text: &str) -> Folder {
    Folder::Files([("main.tf".into(), text.into())].into())
}

/// A user's files.
pub struct Tree(TempDir);

impl Tree {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let tree = Self(tempfile::tempdir().unwrap());
        for (name, text) in files {
            tree.write(name, text);
        }
        tree
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn link(&self, name: &str, target: impl AsRef<Path>) {
        std::os::unix::fs::symlink(target, self.path(name)).unwrap();
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    pub fn folder(&self, name: &str) -> Folder {
        Folder::Dir(self.path(name))
    }

    pub async fn git(&self, dir: &str, arguments: &[&str]) -> String {
        let mut command = Command::new("git");
        isolate(&mut command, self.0.path());
        command.current_dir(self.path(dir)).args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]);
        command.args(arguments);
        succeed(command).await
    }

    pub async fn commit(&self, dir: &str) {
        for arguments in [&["init"][..], &["add", "."], &["commit", "-m", "Commit"]] {
            self.git(dir, arguments).await;
        }
    }

    /// Changes if anything is written, even with the same content.
    pub fn snapshot(&self) -> BTreeMap<PathBuf, std::time::SystemTime> {
        let entries = WalkDir::new(self.0.path()).into_iter().map(Result::unwrap);
        entries.map(|entry| (entry.path().into(), entry.metadata().unwrap().modified().unwrap())).collect()
    }
}

pub async fn succeed(mut command: Command) -> String {
    let [stdout, stderr] = [(); 2].map(|()| tempfile::NamedTempFile::new().unwrap());
    command.stdin(Stdio::null()).stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap());
    let mut child = Supervised::spawn(command).unwrap();
    let status = timeout(Duration::from_secs(300), child.child().wait()).await.unwrap().unwrap();
    let [stdout, stderr] = [stdout, stderr].map(|file| fs::read_to_string(file).unwrap());
    assert!(status.success(), "{stdout}\n{stderr}");
    stdout
}

pub async fn run(copy: &WorkingCopy, arguments: &[&str]) -> String {
    let mut command = copy.command();
    command.arg(arguments[0]).arg("-no-color").args(&arguments[1..]);
    succeed(command).await
}

pub async fn apply(copy: &WorkingCopy) -> String {
    let mut command = copy.command();
    command.args(["apply", "-auto-approve", "-no-color"]).args(copy.variable_arguments());
    succeed(command).await
}

/// The value of the output `result` after an apply.
pub async fn result(sandbox: &Sandbox, copy: &WorkingCopy) -> Value {
    apply(copy).await;
    let state: Value = serde_json::from_slice(&fs::read(sandbox.state_file()).unwrap()).unwrap();
    state["outputs"]["result"]["value"].clone()
}

/// Whether this is the process that [`run_again`] started.
pub fn is_second_run() -> bool {
    env::var_os("SANDBOX_TEST_SECOND_RUN").is_some()
}

/// Runs the calling test in a child, the one safe way to give it another environment.
pub async fn run_again(variables: &[(&str, String)]) {
    let etcd = Programs::new().path(Program::Etcd).await.unwrap();
    Programs::new().path(Program::KubeApiserver).await.unwrap();
    programs().await;
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", std::thread::current().name().unwrap(), "--nocapture"]);
    command.env("SANDBOX_TEST_SECOND_RUN", "1").env("APPLYRACE_CACHE_DIR", etcd.ancestors().nth(2).unwrap());
    command.envs(variables.iter().cloned());
    assert!(succeed(command).await.contains("1 passed"));
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

/// A ConfigMap called `name`, with more `settings`.
pub fn config_map(name: &str, settings: &str) -> String {
    format!(
        "resource \"kubernetes_config_map_v1\" \"{name}\" {{\n  metadata {{\n    name = \"{name}\"\n  }}\n{settings}\n}}\n"
    )
}

pub const CHART: [(&str, &str); 2] = [
    ("charts/app/Chart.yaml", "apiVersion: v2\nname: app\nversion: 1.0.0\n"),
    ("charts/app/templates/map.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\n"),
];

/// In words, one a line.
pub fn caveats(sandbox: &applyrace_terraform::sandbox::Sandbox) -> String {
    sandbox.caveats().iter().map(|caveat| format!("{caveat}\n")).collect()
}
