//! Where things are in a sandbox, and how the tool is started there.

use std::{
    ffi::OsString,
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
    process::Stdio,
};

use applyrace_programs::Entrance;
use tokio::process::Command;

use super::{
    Error, Tool, cloud, environment,
    error::{unreadable, unwritable},
    lock,
    syntax::MAX_FILE_BYTES,
};

/// A socket's path may have 103 bytes on macOS, of which a plugin's file name takes up to 17.
const MAX_SOCKET_DIR_BYTES: usize = 86;

#[derive(Clone, Debug)]
pub(super) struct Layout {
    root: PathBuf,
    pub(super) state_file: PathBuf,
    pub(super) caller_dir: PathBuf,
    /// For each folder, the directory that stands for `/`.
    pub(super) mirrors: Vec<PathBuf>,
    pub(super) var_files: Vec<VarFile>,
}

#[derive(Clone, Debug)]
pub(super) struct VarFile {
    pub(super) original: PathBuf,
    pub(super) copy: PathBuf,
}

impl Layout {
    pub(super) fn create(scratch: &Path, folders: usize, var_files: &[PathBuf]) -> Result<Self, Error> {
        let root = scratch.canonicalize().map_err(unwritable(scratch))?;
        let mut layout = Self {
            state_file: root.join("terraform.tfstate"),
            caller_dir: root.join("files"),
            mirrors: (0..folders).map(|index| root.join(format!("copy-{index}.d"))).collect(),
            var_files: Vec::new(),
            root,
        };
        for dir in [&layout.home(), &layout.temp(), &layout.caller_dir].into_iter().chain(&layout.mirrors) {
            fs::create_dir(dir).map_err(unwritable(dir))?;
        }
        for (index, original) in var_files.iter().enumerate() {
            let is_json = original.extension().is_some_and(|extension| extension == "json");
            let copy = layout.root.join(format!("values-{index}.tfvars{}", if is_json { ".json" } else { "" }));
            // One byte over the limit is enough for the parser to refuse it.
            let mut content = fs::File::open(original).map_err(unreadable(original))?.take(MAX_FILE_BYTES + 1);
            let mut target = fs::File::create(&copy).map_err(unwritable(&copy))?;
            io::copy(&mut content, &mut target).map_err(unreadable(original))?;
            layout.var_files.push(VarFile { original: original.clone(), copy });
        }
        Ok(layout)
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
        let var_files = self.var_files.iter().map(|file| (&file.copy, file.original.as_path()));
        let mirrors = self.mirrors.iter().map(|mirror| (mirror, Path::new("")));
        var_files
            .chain(mirrors)
            .chain([(&self.root, Path::new("<sandbox>"))])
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
    /// To the network that its commands are confined to, once it is initialised.
    pub(super) entrance: Option<Entrance>,
    binary: PathBuf,
}

/// A provider that `init` has put into a working copy.
#[derive(Clone, Debug)]
pub struct InstalledProvider {
    /// With its host, as the tool names it.
    pub address: String,
    /// Its binary.
    pub executable: PathBuf,
}

impl WorkingCopy {
    pub(super) fn new(tool: Tool, binary: &Path, dir: &Path, layout: &Layout) -> Self {
        let (dir, layout, binary) = (dir.into(), layout.clone(), binary.into());
        Self { tool, dir, layout, may_refer_to_a_status: true, entrance: None, binary }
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

    /// The `-var-file` arguments for `plan` and `destroy`.
    pub fn variable_arguments(&self) -> Vec<OsString> {
        let argument = |file: &VarFile| ["-var-file=".as_ref(), file.copy.as_os_str()].into_iter().collect();
        self.layout.var_files.iter().map(argument).collect()
    }

    /// Every provider that the tool may start here.
    pub fn providers(&self) -> Result<Vec<InstalledProvider>, Error> {
        let mut providers = Vec::new();
        for (source, version) in lock::read(&self.dir, &self.original(), self.tool)? {
            let dir = self.data_dir().join("providers").join(source.address()).join(version);
            let children = |dir: &Path| fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path());
            let is_provider = |path: &PathBuf| {
                path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("terraform-provider-"))
            };
            let executable = children(&dir).flat_map(|platform| children(&platform)).filter(is_provider).min();
            let executable = executable.ok_or_else(|| unreadable(&dir)(io::ErrorKind::NotFound.into()))?;
            providers.push(InstalledProvider { address: source.address(), executable });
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

    pub(super) fn cli_config(&self) -> PathBuf {
        self.data_dir().join("applyrace.tfrc")
    }

    pub(super) fn data_dir(&self) -> PathBuf {
        self.dir.join(".terraform")
    }

    /// The folder as the user knows it.
    pub(super) fn original(&self) -> PathBuf {
        self.layout.scrub(&self.dir.to_string_lossy()).into()
    }

    /// The private folder for sockets. Where they would not fit, it is relative to the working directory.
    pub fn temp(&self) -> PathBuf {
        Some(self.layout.temp())
            .filter(|temp| temp.as_os_str().len() <= MAX_SOCKET_DIR_BYTES)
            .unwrap_or_else(|| ".terraform".into())
    }
}
