//! Working copies of people's Terraform folders that can reach the gate and nothing else.
//!
//! A folder is copied with all that it refers to. In the copy, provider blocks lose every setting
//! that is not known to be harmless, so that providers fall back on a kubeconfig named in the
//! environment. The tool can install only the providers that were checked.

pub(crate) mod additions;
mod assumptions;
pub(crate) mod backend;
mod charts;
mod cloud;
mod clusters;
pub(crate) mod condition;
mod connection;
pub(crate) mod encryption;
mod environment;
pub(crate) mod error;
mod folder;
pub(crate) mod git;
mod guard;
mod install;
mod leftover;
pub(crate) mod lock;
pub(crate) mod mirror;
pub(crate) mod module;
pub(crate) mod origin;
pub(crate) mod packages;
pub(crate) mod policy;
pub(crate) mod process;
pub(crate) mod providers;
pub(crate) mod provisioners;
pub(crate) mod reach;
mod renewal;
mod signs;
pub(crate) mod stubs;
mod survey;
pub(crate) mod syntax;
pub(crate) mod terragrunt;
pub(crate) mod variables;
mod versions;
mod working_copy;

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use applyrace_model::Caveat;
use applyrace_model::placeholder::DEFAULT_ACCOUNT;
use applyrace_programs::{Network, Program, Programs, Scratch};
use serde::{Deserialize, Serialize};

pub use assumptions::{Assumed, Assumptions, Environment};
pub(crate) use assumptions::{Mend, StandIn, Target};
pub use cloud::Cloud;
pub use clusters::{Cluster, Clusters};
pub use connection::{Auth, Connection};
pub use environment::isolate;
pub use error::Error;
pub use folder::Folder;
pub use leftover::{Difference, Leftover, leftover};
pub use packages::Package;
pub use process::run_to_end;
pub use renewal::Renewal;
pub use signs::{has_terraform, indicated_tool};
pub use working_copy::{InstalledProvider, WorkingCopy};

use crate::chart::GivenChart;
use charts::Charts;
use error::unwritable;
pub(crate) use module::primary_files;
use packages::Packages;
use survey::{Context, Survey};
use working_copy::Layout;

/// The program that runs a configuration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tool {
    /// OpenTofu.
    Tofu,
    /// Terraform.
    Terraform,
}

impl Tool {
    /// The tool's executable.
    pub fn program(self) -> Program {
        match self {
            Self::Tofu => Program::Tofu,
            Self::Terraform => Program::Terraform,
        }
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
    /// What the sandbox is for.
    #[serde(skip)]
    pub purpose: Purpose,
}

/// What a sandbox is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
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
    doubts: Vec<String>,
    clusters: Clusters,
    accounts: Clusters,
    types: BTreeSet<String>,
    cloud: Option<Cloud>,
    _scratch: Scratch,
}

impl Sandbox {
    /// Makes an initialised working copy of each folder. Each can destroy what earlier ones made.
    ///
    /// What is unsafe in the folders is taken out before any tool runs, and in a downloaded module before any provider
    /// runs. No cluster is needed until [`Self::connect`].
    /// `token_source` is the program of an [`Auth::DataSource`].
    pub async fn prepare(
        tool: Tool,
        programs: &Programs,
        token_source: Option<&[String]>,
        folders: &[Folder],
        inputs: &Inputs,
    ) -> Result<(Self, Vec<WorkingCopy>), Error> {
        let scratch = Scratch::new("tf")?;
        let layout = Layout::create(scratch.path(), folders.len())?;
        let mut surveys = Vec::new();
        for (folder, places) in folders.iter().zip(&layout.places) {
            let packages = Packages::new(&inputs.modules, folder, folders);
            match Survey::of(folder, &packages, places, Context { tool, programs, inputs, layout: &layout }).await {
                Ok(survey) => surveys.push(survey),
                Err(error) => return Err(in_the_tools_words(error, tool, programs, &layout).await),
            }
        }

        let mut copies = Vec::new();
        for index in 0..surveys.len() {
            let (build, _) = providers::tool(&surveys[index], &surveys, programs, inputs);
            let survey = &mut surveys[index];
            let mut copy = WorkingCopy::new(tool, &programs.path_of(build).await?, survey.root(), &layout);
            copy.tool_version = build.version;
            copy.variables = survey.variables.clone();
            copy.modules = install::modules(&copy, survey).await?;
            copy.facts = survey.facts(&layout).into();
            let mut documents = survey.modules.iter().flat_map(|module| &module.documents);
            copy.may_refer_to_a_status = documents.any(|document| document.mentions("status"));
            copy.renewal = Renewal::of(survey);
            copies.push(copy);
        }
        let mut cloud = None;
        if let Some(user) = surveys.iter().find(|survey| survey.uses_aws()) {
            cloud.insert(Cloud::open(programs, &user.original).await?).adopt_account(&surveys);
            surveys.iter_mut().try_for_each(Survey::leave_logins_to_the_relay)?;
        }
        // The relay keeps a release from fetching its chart once the dry pass has had its turn at that.
        let network =
            if cloud.is_some() || inputs.purpose != Purpose::WholeRace { Network::Online } else { programs.network() };
        let charts = Charts::copy(&inputs.charts, network, &layout).await?;
        surveys.iter_mut().try_for_each(|survey| survey.lead_releases_to(&charts))?;

        let selections = providers::select(&surveys, token_source.is_some(), programs);
        let mut caveats = Vec::new();
        for ((copy, survey), selection) in copies.iter_mut().zip(&surveys).zip(selections) {
            // A module that was fetched may ask for another version.
            let (build, caveat) = providers::tool(survey, &surveys, programs, inputs);
            (copy.binary, copy.tool_version) = (programs.path_of(build).await?, build.version);
            additions::write(survey, &selection, token_source, &layout)?;
            caveats.extend(caveat.into_iter().chain(install::providers(copy, selection, programs).await?));
            copy.entrance = cloud.as_ref().map(|cloud| cloud.entrance().clone());
        }

        let mut seen = BTreeSet::new();
        caveats.extend(surveys.iter().flat_map(Survey::caveats));
        caveats.retain(|caveat| seen.insert(caveat.clone()));
        let uses = surveys.iter().flat_map(|survey| &survey.modules).flat_map(|module| module.uses());
        let types = uses.map(|used| used.kind).chain(token_source.map(|_| "external")).map(str::to_owned).collect();
        let doubts = surveys.last_mut().map(|survey| std::mem::take(&mut survey.doubts)).unwrap_or_default();
        let [clusters, accounts] =
            [providers::Role::Cluster, providers::Role::Cloud].map(|role| Clusters::of(&surveys, role));
        Ok((Self { layout, caveats, doubts, clusters, accounts, types, cloud, _scratch: scratch }, copies))
    }

    /// Leads every provider to this cluster.
    pub fn connect(&self, connection: &Connection) -> Result<(), Error> {
        connection.write_kubeconfig(&self.layout.kubeconfig())
    }

    /// Its network, if its folders use AWS.
    pub fn cloud(&self) -> Option<&Cloud> {
        self.cloud.as_ref()
    }

    /// Makes its confined programs trust this authority, and no other.
    pub fn trust_proxy(&self, ca_pem: &str) -> Result<(), Error> {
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

    /// Why the last folder can be found wrong, but never right.
    pub fn doubts(&self) -> &[String] {
        &self.doubts
    }

    /// Where the folders' providers were meant to connect.
    pub fn clusters(&self) -> &Clusters {
        &self.clusters
    }

    /// The same for AWS, whose providers may lead to several accounts.
    pub fn accounts(&self) -> &Clusters {
        &self.accounts
    }

    /// The account that made-up ARNs are in.
    pub fn account(&self) -> &str {
        self.cloud.as_ref().map_or(DEFAULT_ACCOUNT, |cloud| &cloud.account)
    }

    /// The folders that stand for `/` in its working copies.
    pub fn mirrors(&self) -> Vec<PathBuf> {
        self.layout.mirrors().collect()
    }

    /// `text` with the sandbox's paths turned into the user's, so that it is the same in every run.
    pub fn scrub(&self, text: &str) -> String {
        self.layout.scrub(condition::reason(text))
    }
}

/// Swaps our parser's complaint for the tool's own, if it has one too. `fmt` only parses.
async fn in_the_tools_words(error: Error, tool: Tool, programs: &Programs, layout: &Layout) -> Error {
    let Error::Syntax { file, copy, .. } = &error else { return error };
    let (Some(name), Ok(binary)) = (copy.file_name(), programs.path(tool.program()).await) else { return error };
    if copy.extension().is_some_and(|extension| extension == "json")
        || fs::copy(copy, layout.caller_dir.join(name)).is_err()
    {
        return error;
    }
    let mut command = WorkingCopy::new(tool, &binary, &layout.caller_dir, layout).command();
    command.args(["fmt", "-no-color", "-write=false"]).arg(Path::new(".").join(name));
    match process::run(command, process::LOCAL_DEADLINE).await {
        Ok(output) if !output.status.success() => Error::Tool {
            tool: tool.program().name(),
            failed_to: "read",
            path: file.clone(),
            output: layout.scrub(String::from_utf8_lossy(&output.stderr).trim()),
        },
        _ => error,
    }
}

/// Puts a new file at `path`, never writing through a link that is there.
fn replace_file(path: &Path, content: &str) -> Result<(), Error> {
    if fs::symlink_metadata(path).is_ok() {
        fs::remove_file(path).map_err(unwritable(path))?;
    }
    fs::write(path, content).map_err(unwritable(path))
}
