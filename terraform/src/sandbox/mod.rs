//! Working copies of people's Terraform folders that can reach the gate and nothing else.
//!
//! A folder is copied with all that it refers to. In the copy, provider blocks lose every setting
//! that is not known to be harmless, so that providers fall back on a kubeconfig named in the
//! environment. The tool can install only the providers that were checked. Those checks give the
//! messages; what holds a program in is the operating system's sandbox, where the machine has one.

pub(crate) mod additions;
mod assumptions;
mod aws;
mod backend;
mod charts;
mod clusters;
pub(crate) mod condition;
mod connection;
mod digest;
mod fetch;
mod guard;
mod install;
mod layout;
mod links;
mod lock;
mod module;
mod module_tree;
pub(crate) mod policy;
mod prepare;
mod provider_files;
mod providers;
mod provisioners;
mod renewal;
mod secrets;
pub(crate) mod stubs;
mod terragrunt;
mod tool_choice;
mod variables;
mod withheld;
mod working_copy;

use std::collections::BTreeSet;
use std::fs;
use std::net::TcpListener;
use std::path::{Path, PathBuf};

use applyrace_model::placeholder::DEFAULT_ACCOUNT;
use applyrace_model::{Caveat, InconclusiveReason, Secrets, Tool};
use applyrace_programs::Programs;
use applyrace_programs::{Program, Scratch};
use futures::future::LocalBoxFuture;
use serde::{Deserialize, Serialize};

pub use self::assumptions::{Assumed, Assumptions, Environment, assume};
pub(crate) use self::assumptions::{StandIn, Workaround, WorkaroundTarget, placeholder_maker};
pub use self::aws::AwsSandbox;
pub use self::clusters::{PlaceMatch, ProviderPlace, ProviderTarget, ProviderTargets};
use self::condition::FailedCondition;
pub use self::connection::{Auth, CREDENTIAL_VARIABLE, ClusterConnection};
use self::layout::Layout;
pub use self::renewal::TokenRenewal;
pub use self::tool_choice::{has_terraform, indicated_tool};
pub use self::working_copy::{InstalledProvider, WorkingCopy};
use crate::error::{FolderError, unwritable};
use crate::plan::RealPlan;
use crate::source::Folder;
use crate::source::{GivenChart, Package};

/// The pinned program that is the tool's executable.
pub fn program_of(tool: Tool) -> Program {
    match tool {
        Tool::Tofu => Program::Tofu,
        Tool::Terraform => Program::Terraform,
    }
}

/// What the user gives besides the folders.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Inputs {
    /// Files of variable values. Later ones win.
    pub var_files: Vec<PathBuf>,
    /// Whether a configuration may run commands of its own.
    pub allow_exec: bool,
    /// Copies of remote modules.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub modules: Vec<Package>,
    /// Copies of remote charts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub charts: Vec<GivenChart>,
    /// Variable files outside the root that may be its environments, each by its path from the root.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub environment_files: Vec<PathBuf>,
    /// Whether the tool was chosen by the repository's signs, and not by the user.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_tool_inferred: bool,
    /// The plan that the user's own pipeline has made of the change. A schedule keeps its path, and none of its values.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub real_plan: Option<PathBuf>,
    /// Whether a candidate fix has edited the change, so that its operations are no longer those of the real plan.
    #[serde(skip)]
    pub is_amended: bool,
    /// The environments that the real plan can be of, for the dry pass of a candidate fix. With none, any can.
    #[serde(skip)]
    pub environments: Vec<Environment>,
    /// What the sandbox is for.
    #[serde(skip)]
    pub purpose: SandboxPurpose,
}

impl Inputs {
    /// The same, for the race that follows a dry pass which has fetched these charts.
    #[must_use]
    pub fn for_a_scoped_race(&self, fetched: &[GivenChart]) -> Self {
        Self { purpose: SandboxPurpose::ScopedRace, charts: [fetched, &self.charts].concat(), ..self.clone() }
    }
}

/// What a sandbox is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SandboxPurpose {
    /// The whole of its folders is applied as it is, with no dry pass before.
    #[default]
    WholeRace,
    /// No provisioner runs.
    DryPass,
    /// The dry pass has fetched the charts.
    ScopedRace,
}

/// A temporary home for working copies that share one state. Dropping it removes them all.
#[derive(Debug)]
pub struct Sandbox {
    layout: Layout,
    caveats: Vec<Caveat>,
    doubts: Vec<InconclusiveReason>,
    unread: BTreeSet<String>,
    clusters: ProviderTargets,
    accounts: ProviderTargets,
    other_accounts: ProviderTargets,
    keeps_logins: bool,
    real_plan: Option<RealPlan>,
    types: BTreeSet<String>,
    aws: Option<AwsSandbox>,
    gate_socket: TcpListener,
    gate_url: String,
    _scratch: [Scratch; 2],
}

impl Sandbox {
    /// Makes an initialised working copy of each folder. Each copy can destroy what earlier ones made.
    ///
    /// What is unsafe in the folders is taken out before any tool runs, and in a downloaded module before any provider
    /// runs. No cluster is needed until [`Self::connect`]. `token_source` is the program of an [`Auth::DataSource`].
    pub fn prepare<'f>(
        tool: Tool,
        programs: &'f Programs,
        token_source: Option<&'f [String]>,
        folders: &'f [Folder],
        inputs: &'f Inputs,
    ) -> LocalBoxFuture<'f, Result<(Self, Vec<WorkingCopy>), FolderError>> {
        Box::pin(async move { prepare::prepare_sandbox(tool, programs, token_source, folders, inputs).await })
    }

    /// Leads every provider to this cluster.
    pub fn connect(&self, connection: &ClusterConnection) -> Result<(), FolderError> {
        connection.write_kubeconfig(&self.layout.kubeconfig())
    }

    /// Where the gate is to serve Kubernetes.
    pub fn gate_socket(&self) -> &TcpListener {
        &self.gate_socket
    }

    /// The address at which its programs reach that socket.
    pub fn gate_url(&self) -> &str {
        &self.gate_url
    }

    /// A file for the caller to keep a token in, which its programs can read.
    pub fn credential_file(&self) -> PathBuf {
        self.layout.credential_file()
    }

    /// The values of its folders' sensitive variables.
    pub fn secrets(&self) -> &Secrets {
        &self.layout.secrets
    }

    /// The user's own plan of the change, if they have given it.
    pub fn real_plan(&self) -> Option<&RealPlan> {
        self.real_plan.as_ref()
    }

    /// Returns the sandbox's AWS side, if its folders use AWS.
    pub fn aws(&self) -> Option<&AwsSandbox> {
        self.aws.as_ref()
    }

    /// Makes its confined programs trust this authority, and no other.
    pub fn trust_proxy(&self, ca_pem: &str) -> Result<(), FolderError> {
        replace_file(&self.layout.proxy_authority(), ca_pem)
    }

    /// The types of all the folders' resources and data sources.
    pub fn types(&self) -> &BTreeSet<String> {
        &self.types
    }

    /// The state of all the working copies. It does not exist before the first apply.
    pub fn state_file(&self) -> &Path {
        &self.layout.state_file
    }

    /// A private folder for the caller's files, such as plans.
    pub fn dir(&self) -> &Path {
        &self.layout.caller_dir
    }

    /// What was replaced or ignored that bears on a verdict.
    pub fn caveats(&self) -> &[Caveat] {
        &self.caveats
    }

    /// Returns the reasons why a race of the last folder can fail, but cannot prove it safe.
    pub fn doubts(&self) -> &[InconclusiveReason] {
        &self.doubts
    }

    /// A line for each file or folder that was not read. Any of them may be why the tool fails.
    pub fn unread(&self) -> &BTreeSet<String> {
        &self.unread
    }

    /// Where the folders' providers were meant to connect.
    pub fn clusters(&self) -> &ProviderTargets {
        &self.clusters
    }

    /// Returns the accounts that the folders' AWS providers were meant to work in.
    pub fn accounts(&self) -> &ProviderTargets {
        &self.accounts
    }

    /// Returns the accounts that the folders' other providers were meant to work in.
    pub(crate) fn other_accounts(&self) -> &ProviderTargets {
        &self.other_accounts
    }

    /// Whether its providers' blocks still say which cluster they connect to, so that the relay has to take that out.
    pub fn keeps_logins(&self) -> bool {
        self.keeps_logins
    }

    /// The account that made-up ARNs are in.
    pub fn account(&self) -> &str {
        self.aws.as_ref().map_or(DEFAULT_ACCOUNT, |aws| &aws.account)
    }

    /// The folders that stand for `/` in its working copies.
    pub fn mirrors(&self) -> Vec<PathBuf> {
        self.layout.mirrors().collect()
    }

    /// What the tool has printed for people, with no secret and no line of a variables file.
    pub fn shown(&self, output: &str) -> String {
        self.scrub(&self.layout.shown(output.as_bytes()))
    }

    /// `text` with the sandbox's paths turned into the user's, so that it is the same in every run.
    pub fn scrub(&self, text: &str) -> String {
        let text = FailedCondition::read(text).map_or(text, |failed| failed.why);
        let text = self.layout.scrub(text).replace(&self.gate_url, "https://gate");
        self.aws.iter().fold(text, |text, aws| text.replace(&aws.url, aws::USUAL_URL))
    }
}

/// Puts a new file at `path`, never writing through a link that is there, and never outside a sandbox.
fn replace_file(path: &Path, content: &str) -> Result<(), FolderError> {
    if !path.parent().is_some_and(Scratch::holds) {
        return Err(unwritable(path)(std::io::Error::other("it is not in the sandbox")));
    }
    if fs::symlink_metadata(path).is_ok() {
        fs::remove_file(path).map_err(unwritable(path))?;
    }
    fs::write(path, content).map_err(unwritable(path))
}
