//! Working copies of people's Terraform folders that can reach the gate and nothing else.
//!
//! A folder is copied with all that it refers to. In the copy, provider blocks lose every setting
//! that is not known to be harmless, so that providers fall back on a kubeconfig named in the
//! environment. The tool can install only the providers that were checked.

mod additions;
mod charts;
mod cloud;
mod clusters;
mod condition;
mod connection;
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
mod policy;
pub(crate) mod process;
mod providers;
pub(crate) mod reach;
mod renewal;
mod survey;
pub(crate) mod syntax;
pub(crate) mod terragrunt;
mod variables;
mod versions;
mod working_copy;

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use applyrace_model::Caveat;
use applyrace_programs::{Network, Program, Programs, Scratch};
use serde::{Deserialize, Serialize};

pub use cloud::Cloud;
pub use clusters::{Cluster, Clusters};
pub use connection::{Auth, Connection};
pub use environment::isolate;
pub use error::Error;
pub use folder::Folder;
pub use leftover::{Difference, Leftover, leftover};
pub use packages::Package;
pub use renewal::Renewal;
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
}

/// A temporary home for working copies that share one state. Dropping it removes them all.
#[derive(Debug)]
pub struct Sandbox {
    layout: Layout,
    caveats: Vec<Caveat>,
    doubts: Vec<String>,
    clusters: Clusters,
    types: BTreeSet<String>,
    cloud: Option<Cloud>,
    _scratch: Scratch,
}

impl Sandbox {
    /// Makes an initialised working copy of each folder. Each can destroy what earlier ones made.
    ///
    /// What is unsafe in the folders is refused before any tool runs, and what is unsafe in a
    /// downloaded module before any provider runs. No cluster is needed until [`Self::connect`].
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
            let binary = programs.path_of(providers::tool(&surveys[index], &surveys, programs)).await?;
            let survey = &mut surveys[index];
            let mut copy = WorkingCopy::new(tool, &binary, survey.root(), &layout);
            copy.variables = survey.variables.clone();
            install::modules(&copy, survey).await?;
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
        // In a network of its own, a chart that cannot be had leaves only its release unjudged.
        let network = if cloud.is_some() { Network::Online } else { programs.network() };
        let charts = Charts::copy(&inputs.charts, network, &layout).await?;
        surveys.iter_mut().try_for_each(|survey| survey.lead_releases_to(&charts))?;

        let selections = providers::select(&surveys, token_source.is_some(), programs);
        for ((copy, survey), selection) in copies.iter_mut().zip(&surveys).zip(&selections) {
            // A module that was fetched may ask for another version.
            copy.binary = programs.path_of(providers::tool(survey, &surveys, programs)).await?;
            additions::write(survey, selection, token_source, &layout.state_file)?;
            install::providers(copy, selection, programs).await?;
            copy.entrance = cloud.as_ref().map(|cloud| cloud.entrance().clone());
        }

        let mut caveats = Vec::new();
        for caveat in surveys.iter().flat_map(Survey::caveats) {
            if !caveats.contains(&caveat) {
                caveats.push(caveat);
            }
        }
        let uses = surveys.iter().flat_map(|survey| &survey.modules).flat_map(|module| module.uses());
        let types = uses.map(|used| used.kind).chain(token_source.map(|_| "external")).map(str::to_owned).collect();
        let doubts = surveys.last_mut().map(|survey| std::mem::take(&mut survey.doubts)).unwrap_or_default();
        Ok((
            Self { layout, caveats, doubts, clusters: Clusters::of(&surveys), types, cloud, _scratch: scratch },
            copies,
        ))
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
