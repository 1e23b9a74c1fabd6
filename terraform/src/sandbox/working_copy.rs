//! Where things are in a sandbox, and how the tool is started there.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs, io,
    path::{Path, PathBuf},
    process::Stdio,
    sync::Arc,
};

use applyrace_programs::Entrance;
use tokio::process::Command;

use super::{
    Error, Renewal, Tool, cloud, environment,
    error::{unreadable, unwritable},
    lock,
    survey::Facts,
    variables::Variables,
};
use crate::analysis::Tree;

/// A socket's path may have 103 bytes on macOS, of which a plugin's file name takes up to 17.
const MAX_SOCKET_DIR_BYTES: usize = 86;

#[derive(Clone, Debug)]
pub(super) struct Layout {
    root: PathBuf,
    pub(super) state_file: PathBuf,
    pub(super) caller_dir: PathBuf,
    /// One for each folder.
    pub(super) places: Vec<Places>,
}

/// The directories that stand for `/`, for one folder.
#[derive(Clone, Debug)]
pub(super) struct Places {
    pub(super) mirror: PathBuf,
    /// Where Terragrunt puts a unit together. It stands for nothing.
    pub(super) downloads: PathBuf,
    /// For what Terragrunt has made.
    pub(super) rendered: PathBuf,
}

impl Layout {
    pub(super) fn create(scratch: &Path, folders: usize) -> Result<Self, Error> {
        let root = scratch.canonicalize().map_err(unwritable(scratch))?;
        let places = (0..folders).map(|index| {
            let [mirror, downloads, rendered] =
                ["copy", "terragrunt", "unit"].map(|it| root.join(format!("{it}-{index}.d")));
            Places { mirror, downloads, rendered }
        });
        let places = places.collect();
        let layout = Self { state_file: root.join("terraform.tfstate"), caller_dir: root.join("files"), places, root };
        let mut dirs = vec![layout.home(), layout.temp(), layout.caller_dir.clone(), layout.charts()];
        for Places { mirror, downloads, rendered } in layout.places.clone() {
            dirs.extend([mirror, downloads, rendered]);
        }
        for dir in &dirs {
            fs::create_dir(dir).map_err(unwritable(dir))?;
        }
        Ok(layout)
    }

    /// It stands for `/` for the charts that the user gives, which all the folders share.
    pub(super) fn charts(&self) -> PathBuf {
        self.root.join("charts.d")
    }

    /// Where the states of the workspaces other than `default` are.
    pub(super) fn workspaces(&self) -> PathBuf {
        self.root.join("workspaces")
    }

    pub(super) fn state_of(&self, workspace: Option<&str>) -> PathBuf {
        workspace.map_or(self.root.clone(), |name| self.workspaces().join(name)).join("terraform.tfstate")
    }

    /// The folders that stand for `/`.
    pub(super) fn mirrors(&self) -> impl Iterator<Item = PathBuf> {
        self.places.iter().flat_map(|places| [places.mirror.clone(), places.rendered.clone()]).chain([self.charts()])
    }

    pub(super) fn kubeconfig(&self) -> PathBuf {
        self.root.join("kubeconfig")
    }

    pub(super) fn proxy_authority(&self) -> PathBuf {
        self.root.join("proxy.pem")
    }

    pub(super) fn provider_mirror(&self) -> PathBuf {
        self.root.join("providers")
    }

    fn home(&self) -> PathBuf {
        self.root.join("home")
    }

    fn temp(&self) -> PathBuf {
        self.root.join("tmp")
    }

    pub(super) fn scrub(&self, text: &str) -> String {
        self.mirrors()
            .map(|mirror| (mirror, Path::new("")))
            .chain([(self.root.clone(), Path::new("<sandbox>"))])
            .fold(text.into(), |text, (ours, theirs)| text.replace(&*ours.to_string_lossy(), &theirs.to_string_lossy()))
    }
}

/// A guarded and initialised copy of one folder. It is usable for as long as its sandbox lives.
#[derive(Clone, Debug)]
pub struct WorkingCopy {
    pub(super) tool: Tool,
    pub(super) dir: PathBuf,
    pub(super) layout: Layout,
    pub(super) may_refer_to_a_status: bool,
    pub(super) renewal: Renewal,
    pub(crate) variables: Variables,
    /// What the present environment and the placeholders add to those.
    pub(super) assumed_arguments: Vec<OsString>,
    pub(super) workspace: Option<String>,
    /// The folder of each module, the root too, by its prefix.
    pub(super) modules: BTreeMap<String, PathBuf>,
    pub(crate) facts: Arc<Facts>,
    /// The providers that only the relay can give it: stubs, and versions that the configuration does not allow.
    pub(super) uninstalled: Vec<InstalledProvider>,
    pub(super) tool_version: &'static str,
    /// To the network that its commands are confined to, once it is initialised.
    pub(super) entrance: Option<Entrance>,
    pub(super) binary: PathBuf,
}

/// A provider of a working copy.
#[derive(Clone, Debug)]
pub struct InstalledProvider {
    /// With its host, as the tool names it.
    pub address: String,
    /// Its binary. A stub has none.
    pub executable: Option<PathBuf>,
}

impl WorkingCopy {
    pub(super) fn new(tool: Tool, binary: &Path, dir: &Path, layout: &Layout) -> Self {
        let (dir, layout, binary) = (dir.into(), layout.clone(), binary.into());
        let (renewal, variables, entrance, assumed_arguments, workspace, modules, facts, uninstalled, tool_version) =
            Default::default();
        Self {
            tool,
            dir,
            layout,
            may_refer_to_a_status: true,
            renewal,
            variables,
            assumed_arguments,
            workspace,
            modules,
            facts,
            uninstalled,
            tool_version,
            entrance,
            binary,
        }
    }

    /// The tool, with no arguments yet, in this copy and with the sandbox's environment.
    pub fn command(&self) -> Command {
        self.command_of(&self.binary)
    }

    /// Another program, such as a provider, started as the tool would start it.
    pub fn command_of(&self, program: &Path) -> Command {
        let mut command = self.entrance.as_ref().map_or_else(|| Command::new(program), |it| it.command(program));
        environment::isolate(&mut command, &self.layout.home());
        if self.entrance.is_some() {
            cloud::direct_to_gate(&mut command, &self.layout.proxy_authority());
        }
        environment::inherit(&mut command, environment::is_input_variable);
        command.envs(&self.variables.environment).envs(self.workspace.iter().map(|name| ("TF_WORKSPACE", name)));
        // The providers' name for it, their 1.x releases' name, and that of a provisioner's kubectl.
        for name in ["KUBE_CONFIG_PATH", "KUBE_CONFIG", "KUBECONFIG"] {
            command.env(name, self.layout.kubeconfig());
        }
        command
            .current_dir(&self.dir)
            .stdin(Stdio::null())
            .env("TMPDIR", self.temp())
            .env("TF_CLI_CONFIG_FILE", self.cli_config())
            // A provisioner's kubectl would remember the kinds of the last trial.
            .env("KUBECACHEDIR", "/dev/null")
            .env("TF_INPUT", "0")
            .env("TF_IN_AUTOMATION", "1")
            // It saves start-up time. The plugins' sockets are in a private folder.
            .env("TF_DISABLE_PLUGIN_TLS", "1");
        command
    }

    /// The `-var` and `-var-file` arguments for `plan` and `destroy`.
    pub fn variable_arguments(&self) -> Vec<OsString> {
        [&self.variables.arguments[..], &self.assumed_arguments].concat()
    }

    /// Those for the apply of a saved plan. Newer tools need ephemeral variables again, and OpenTofu refuses a value from
    /// the environment or `*.auto.tfvars` that an argument had overridden. Older tools refuse the arguments.
    pub fn variable_arguments_for_apply(&self) -> Vec<OsString> {
        if super::versions::allows(">= 1.11", self.tool_version) { self.variable_arguments() } else { Vec::new() }
    }

    /// Those for `show` and `graph` of a saved plan. Terraform needs the ones that a module's source uses.
    pub fn variable_arguments_for_reading(&self) -> Vec<OsString> {
        let needs_them =
            self.tool == Tool::Terraform && super::versions::installs_with_variables(self.tool, self.tool_version);
        if needs_them { self.variable_arguments() } else { Vec::new() }
    }

    /// Reads its configuration, as it is now.
    pub fn tree(&self) -> Result<Tree, Error> {
        Tree::read(&self.modules, self.tool)
    }

    /// The providers that the tool cannot start by itself, by their addresses.
    pub fn uninstalled(&self) -> impl Iterator<Item = &str> {
        self.uninstalled.iter().map(|provider| provider.address.as_str())
    }

    /// Whether a provider runs at another version than the configuration asks for.
    pub(crate) fn has_other_versions(&self) -> bool {
        self.uninstalled.iter().any(|provider| provider.executable.is_some())
    }

    /// Whether its commands have no network but the gate.
    pub(crate) fn is_confined(&self) -> bool {
        self.entrance.is_some()
    }

    /// Whether its Helm releases sign in to their repositories by its own settings.
    pub fn has_chart_logins(&self) -> bool {
        self.facts.has_chart_logins
    }

    /// Every provider that the tool may start here.
    pub fn providers(&self) -> Result<Vec<InstalledProvider>, Error> {
        let mut providers = self.uninstalled.clone();
        for (source, version) in lock::read(&self.dir, &self.original(), self.tool)? {
            let dir = self.data_dir().join("providers").join(source.address()).join(version);
            let children = |dir: &Path| fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path());
            let is_provider = |path: &PathBuf| {
                path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("terraform-provider-"))
            };
            let executable = children(&dir).flat_map(|platform| children(&platform)).filter(is_provider).min();
            let executable = executable.ok_or_else(|| unreadable(&dir)(io::ErrorKind::NotFound.into()))?;
            providers.push(InstalledProvider { address: source.address(), executable: Some(executable) });
        }
        Ok(providers)
    }

    /// The working directory of its commands.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The home folder of its commands, with their caches.
    pub fn home(&self) -> PathBuf {
        self.layout.home()
    }

    /// False if no expression in it can read a resource's `status`.
    pub fn may_refer_to_a_status(&self) -> bool {
        self.may_refer_to_a_status
    }

    /// Which of its providers outlive a token.
    pub fn renewal(&self) -> &Renewal {
        &self.renewal
    }

    /// The program that runs it.
    pub fn tool(&self) -> Tool {
        self.tool
    }

    pub(super) fn cli_config(&self) -> PathBuf {
        self.data_dir().join("applyrace.tfrc")
    }

    pub(super) fn data_dir(&self) -> PathBuf {
        self.dir.join(".terraform")
    }

    /// The folder as the user knows it.
    pub(crate) fn original(&self) -> PathBuf {
        self.layout.scrub(&self.dir.to_string_lossy()).into()
    }

    /// `text` with the sandbox's paths turned into the user's.
    pub(crate) fn scrub(&self, text: &str) -> String {
        self.layout.scrub(text)
    }

    /// The private folder for sockets. Where they would not fit, it is relative to the working directory.
    pub fn temp(&self) -> PathBuf {
        Some(self.layout.temp())
            .filter(|temp| temp.as_os_str().len() <= MAX_SOCKET_DIR_BYTES)
            .unwrap_or_else(|| ".terraform".into())
    }
}
