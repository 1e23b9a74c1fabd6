//! Runs Helm in the sandbox, to fetch a chart and to render it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Output;
use std::time::Duration;

use applyrace_programs::{Confinement, Job, Program, Programs, Scratch};
use tokio::process::Command;

use super::locate::ChartReference;
use super::logins::{self, ChartLogin};
use super::objects::RenderedChart;
use super::values::Values;
use crate::error::{FolderError, unwritable};
use crate::process::{self, isolate};
use crate::source::credentials::DownloadCredentials;

/// One unanswered request of Helm's takes two minutes.
const PULL_DEADLINE: Duration = Duration::from_secs(5 * 60);

/// The outer error is the machine's, and the inner is what Helm said.
pub(super) type HelmResult<T> = Result<Result<T, String>, FolderError>;

/// The program is looked for when it is first needed.
pub(super) struct Helm<'a> {
    programs: &'a Programs,
    /// This confinement has no view of any chart yet.
    confinement: Option<Confinement>,
    /// What a chart's links and `file://` dependencies may lead into.
    surroundings: Vec<PathBuf>,
    ready: Option<(PathBuf, Scratch)>,
}

impl<'a> Helm<'a> {
    /// With no `confinement`, it gets the machine's usual one.
    pub(super) fn new(programs: &'a Programs, confinement: Option<Confinement>, surroundings: Vec<PathBuf>) -> Self {
        Self { programs, confinement, surroundings, ready: None }
    }

    /// The program, its private folder, and a sandbox that has that folder.
    async fn ready(&mut self) -> Result<(PathBuf, PathBuf, Confinement), FolderError> {
        let (binary, scratch) = match &mut self.ready {
            Some(ready) => ready,
            none => none.insert((self.programs.path(Program::Helm).await?, Scratch::new("helm")?)),
        };
        let confinement = match self.confinement.clone() {
            Some(confinement) => confinement,
            None => Confinement::new(self.programs.protection().await.clone()),
        };
        let confinement = confinement.reading(self.programs.readable()).writing([scratch.path()]);
        Ok((binary.clone(), scratch.path().to_owned(), confinement))
    }

    /// With no network, and with its private folder.
    async fn reading(&mut self, chart: &Path) -> Result<(Command, PathBuf), FolderError> {
        let (binary, home, confinement) = self.ready().await?;
        let mut command = confinement.reading(&self.surroundings).reading([chart]).command(&binary, Job::Client);
        isolate(&mut command, &home);
        command.current_dir(&home);
        Ok((command, home))
    }

    /// Downloads a chart. Helm has the network and the user's logins, and sees no file of the change's. `login` is the
    /// release's own.
    pub(super) async fn pull(
        &mut self,
        reference: &ChartReference<'_>,
        version: Option<&str>,
        login: Option<ChartLogin<'_>>,
        archive: &Path,
    ) -> HelmResult<()> {
        let (binary, _, confinement) = self.ready().await?;
        // No chart is rendered where a login lies.
        let private = Scratch::new("helm-pull")?;
        let (home, folder) = (private.path(), private.path().join("chart"));
        fs::create_dir(&folder).map_err(unwritable(&folder))?;
        let credentials = DownloadCredentials::anonymous();
        let settings = logins::settings(&binary, reference, login, home).await?;
        let confinement = credentials.widen(&confinement).reading(settings.values()).writing([home]);
        let helm = || {
            let mut command = confinement.command(&binary, Job::Fetch);
            // With no sandbox, Helm's plugins work too, and those take their logins from the environment.
            if confinement.protection().is_enforced() {
                isolate(&mut command, home);
            }
            command
                .envs(credentials.environment.clone())
                .envs(&settings)
                .env("KUBECONFIG", "/dev/null")
                .current_dir(home);
            command
        };
        let mut command = helm();
        command
            .arg("pull")
            .arg("--destination")
            .arg(&folder)
            .args(version.map(|version| format!("--version={version}")));
        match (reference, login) {
            // Others on the machine can read a command line, so the password goes by way of a repository's entry.
            (ChartReference::In { url, chart }, Some(ChartLogin { user, password })) => {
                let mut add = helm();
                add.args(["repo", "add", "--password-stdin", &format!("--username={user}"), "--", "own", url]);
                if let Err(said) = said(process::run_with_input(add, password.as_bytes(), PULL_DEADLINE).await?) {
                    return Ok(Err(without_urls(&said)));
                }
                command.arg(format!("own/{chart}"))
            }
            (ChartReference::In { url, chart }, None) => command.args([&format!("--repo={url}"), "--", chart]),
            (ChartReference::Whole(whole), _) => command.args(["--", whole]),
        };
        if let Err(said) = run(command, PULL_DEADLINE).await? {
            return Ok(Err(without_urls(&said)));
        }
        let Some(file) = fs::read_dir(&folder).into_iter().flatten().flatten().next() else {
            return Ok(Err("helm saved no file".to_owned()));
        };
        // Another run may be reading it.
        let partial = archive.with_extension(format!("{}.partial", std::process::id()));
        fs::copy(file.path(), &partial).and_then(|_| fs::rename(&partial, archive)).map_err(unwritable(archive))?;
        Ok(Ok(()))
    }

    pub(super) async fn version_of(&mut self, chart: &Path) -> Result<Option<String>, FolderError> {
        let (mut command, _) = self.reading(chart).await?;
        command.args(["show", "chart"]).arg(chart);
        let shown = run(command, process::LOCAL_DEADLINE).await?.unwrap_or_default();
        Ok(shown.lines().find_map(|line| line.strip_prefix("version: ")).map(|it| it.trim_matches('"').to_owned()))
    }

    pub(super) async fn template(
        &mut self,
        chart: &Path,
        name: &str,
        namespace: &str,
        values: &Values,
    ) -> HelmResult<RenderedChart> {
        let version = self.programs.build(Program::KubeApiserver).version;
        let (mut command, home) = self.reading(chart).await?;
        command.args(["template", "--include-crds", "--kube-version", version]);
        let file = |name: String, content: &str| {
            fs::write(home.join(&name), content).map_err(unwritable(&home))?;
            Ok::<_, FolderError>(name)
        };
        for (index, document) in values.documents.iter().enumerate() {
            command.arg("--values").arg(file(format!("values-{index}"), document)?);
        }
        for (index, setting) in values.settings.iter().enumerate() {
            let (flag, value) = match setting.form.as_str() {
                // Others on the machine can read a command line.
                _ if setting.is_secret => ("set-file", file(format!("secret-{index}"), &setting.value)?),
                "string" => ("set-string", setting.value.clone()),
                "literal" => ("set-literal", setting.value.clone()),
                _ => ("set", setting.value.clone()),
            };
            command.arg(format!("--{flag}={}={value}", setting.name));
        }
        command.args([&format!("--namespace={namespace}"), "--", name]).arg(chart);
        Ok(run(command, process::LOCAL_DEADLINE).await?.and_then(|text| RenderedChart::parse(&text, namespace, name)))
    }
}

async fn run(command: Command, deadline: Duration) -> HelmResult<String> {
    Ok(said(process::run(command, deadline).await?))
}

fn said(output: Output) -> Result<String, String> {
    let said = String::from_utf8_lossy(&output.stderr);
    let error = said.lines().find_map(|line| line.strip_prefix("Error: ")).unwrap_or("helm failed");
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned()).ok_or(error.to_owned())
}

/// One may hold a password.
fn without_urls(text: &str) -> String {
    text.split(' ').map(|word| if word.contains("://") { "its repository" } else { word }).collect::<Vec<_>>().join(" ")
}
