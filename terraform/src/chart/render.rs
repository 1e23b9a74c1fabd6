//! Runs Helm, to fetch a chart and to render it with no cluster.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use applyrace_model::ObjectId;
use applyrace_programs::{Program, Programs, Scratch};
use serde_json::Value;
use tokio::process::Command;

use super::locate::{Found, Reference, handle, is_same_version};
use super::objects::Rendered;
use super::values::{Filling, Values};
use super::{Chart, Fidelity};
use crate::object::attributes::Attribute;
use crate::sandbox::error::unwritable;
use crate::sandbox::{Error, isolate, process};
use crate::{Change, Side};

const UNKNOWN_VALUES: &str = "some of its values are known only after the apply, and may decide which objects it has; \
                              apply what they come from first, with -target, and plan again";
const DECIDING_VALUES: &str = "which objects it has depends on a value that is sensitive, or known only after the apply; \
                               race the folders with --before and --after";
const POST_RENDERER: &str = "its post-renderer is not run; race the folders with --before, --after and --allow-exec";
/// One unanswered request of Helm's takes two minutes.
const PULL_DEADLINE: Duration = Duration::from_secs(5 * 60);

/// The outer error is the machine's, and the inner is what Helm said.
type Said<T> = Result<Result<T, String>, Error>;

/// The program is looked for when it is first needed.
pub(super) struct Helm<'a> {
    programs: &'a Programs,
    ready: Option<(PathBuf, Scratch)>,
}

impl<'a> Helm<'a> {
    pub(super) fn new(programs: &'a Programs) -> Self {
        Self { programs, ready: None }
    }

    /// With a private folder.
    async fn command(&mut self) -> Result<(Command, PathBuf), Error> {
        let (binary, scratch) = match &mut self.ready {
            Some(ready) => ready,
            none => none.insert((self.programs.path(Program::Helm).await?, Scratch::new("helm")?)),
        };
        Ok((Command::new(binary), scratch.path().to_owned()))
    }

    async fn isolated(&mut self) -> Result<(Command, PathBuf), Error> {
        let (mut command, home) = self.command().await?;
        isolate(&mut command, &home);
        command.current_dir(&home);
        Ok((command, home))
    }

    /// It runs in the user's environment, for their repositories and logins.
    pub(super) async fn pull(&mut self, reference: &Reference<'_>, version: Option<&str>, archive: &Path) -> Said<()> {
        let (mut command, scratch) = self.command().await?;
        let folder = scratch.join(archive.file_stem().unwrap_or_default());
        fs::create_dir_all(&folder).map_err(unwritable(&folder))?;
        command.env("KUBECONFIG", "/dev/null").arg("pull").arg("--destination").arg(&folder);
        command.args(version.map(|version| format!("--version={version}")));
        match reference {
            Reference::In { url, chart } => command.args([&format!("--repo={url}"), "--", chart]),
            Reference::Whole(whole) => command.args(["--", whole]),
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

    async fn version_of(&mut self, chart: &Path) -> Result<Option<String>, Error> {
        let (mut command, _) = self.isolated().await?;
        command.args(["show", "chart"]).arg(chart);
        let shown = run(command, process::LOCAL_DEADLINE).await?.unwrap_or_default();
        Ok(shown.lines().find_map(|line| line.strip_prefix("version: ")).map(|it| it.trim_matches('"').to_owned()))
    }

    async fn template(&mut self, chart: &Path, name: &str, namespace: &str, values: &Values) -> Said<Rendered> {
        let version = self.programs.build(Program::KubeApiserver).version;
        let (mut command, home) = self.isolated().await?;
        command.args(["template", "--include-crds", "--kube-version", version]);
        let file = |name: String, content: &str| {
            fs::write(home.join(&name), content).map_err(unwritable(&home))?;
            Ok::<_, Error>(name)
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
        Ok(run(command, process::LOCAL_DEADLINE).await?.and_then(|text| Rendered::parse(&text, namespace, name)))
    }
}

async fn run(command: Command, deadline: Duration) -> Said<String> {
    let output = process::run(command, deadline).await?;
    let said = String::from_utf8_lossy(&output.stderr);
    let error = said.lines().find_map(|line| line.strip_prefix("Error: ")).unwrap_or("helm failed");
    Ok(output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned()).ok_or(error.to_owned()))
}

/// One may hold a password.
fn without_urls(text: &str) -> String {
    text.split(' ').map(|word| if word.contains("://") { "its repository" } else { word }).collect::<Vec<_>>().join(" ")
}

/// `marked` gives the release that an object of another resource is annotated for.
pub(super) async fn chart(
    change: &Change,
    side: Side,
    found: Found,
    marked: &HashMap<ObjectId, ObjectId>,
    helm: &mut Helm<'_>,
) -> Said<Chart> {
    let (release, handle) = (Attribute::of(change, side), handle(change, side));
    let open = |name| Some(release.get(name)).filter(|it| !it.is_sensitive()).and_then(|it| it.text().ok());
    let (Some(Some(name)), Some(namespace)) = (open("name"), open("namespace")) else {
        return Ok(Err("its name or namespace is sensitive, or known only after the apply".to_owned()));
    };
    let (namespace, values) = (namespace.unwrap_or("default"), Values::of(change, side, Filling::Open));
    let rendered = match helm.template(&found.path, name, namespace, &values).await? {
        Ok(rendered) => rendered,
        Err(said) => {
            let filled =
                if values.has_gaps || values.has_unknown_names { " with the values that can be shown" } else { "" };
            return Ok(Err(format!(
                "its chart does not render{filled}: {said}; mend that, or give another with --chart {handle}=PATH"
            )));
        }
    };
    let mut fidelity = if values.has_gaps { Fidelity::MadeUpValues } else { Fidelity::Exact };
    // Its error is not shown, as it may quote a secret.
    if values.has_gaps
        && let Ok(other) =
            helm.template(&found.path, name, namespace, &Values::of(change, side, Filling::Contrast)).await?
        && !other.has_the_shape_of(&rendered)
    {
        fidelity = Fidelity::Doubtful(DECIDING_VALUES);
    }
    if let Some(wanted) = found.unchecked_version.filter(|_| side == Side::Before)
        && helm.version_of(&found.path).await?.is_some_and(|own| !is_same_version(&own, &wanted))
    {
        let why = format!(
            "version {wanted} of its chart is installed and is not at hand; give it with --chart {handle}@{wanted}=PATH"
        );
        fidelity = Fidelity::OtherVersion(why);
    }
    if values.has_unknown_names {
        fidelity = Fidelity::Doubtful(UNKNOWN_VALUES);
    } else if release.get("postrender").block().value.is_object() {
        fidelity = Fidelity::Doubtful(POST_RENDERER);
    }
    let mut arguments = values.arguments();
    arguments["chart"] = Value::from(found.path.to_string_lossy());
    Ok(Ok(rendered.into_chart(release.value, marked, arguments, fidelity)))
}
