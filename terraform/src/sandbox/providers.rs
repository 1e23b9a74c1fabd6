//! Which providers are harmless, and which version of each, and of the tool, a working copy gets.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use applyrace_programs::{Build, Location, Program, Programs};

use super::{Tool, survey::Survey, versions};

const TOFU_HOST: &str = "registry.opentofu.org";
const TERRAFORM_HOST: &str = "registry.terraform.io";
const BUILT_IN: &str = "terraform.io/builtin/terraform";

/// A provider's source address.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Source {
    host: String,
    /// Such as `hashicorp/kubernetes`.
    path: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    BuiltIn,
    /// It talks to Kubernetes, and finds the cluster through `KUBE_CONFIG_PATH`.
    Cluster,
    /// It talks to AWS, which is the emulator.
    Cloud,
    /// It stays on this machine.
    Utility,
    Unknown,
}

#[derive(Clone, Debug)]
pub(super) enum Supply {
    Pinned(Build),
    /// Left to the tool's `init`.
    Fetched {
        locked: Option<String>,
        constraints: Vec<String>,
    },
}

pub(super) type Selection = BTreeMap<Source, Supply>;

impl Source {
    /// `text` may leave out the host, and the namespace too.
    pub(super) fn parse(text: &str, tool: Tool) -> Self {
        let default_host = match tool {
            Tool::Tofu => TOFU_HOST,
            Tool::Terraform => TERRAFORM_HOST,
        };
        let text = if text == "terraform" { BUILT_IN.into() } else { text.to_lowercase() };
        match text.split_once('/') {
            Some((host, path)) if path.contains('/') => Self { host: host.into(), path: path.into() },
            Some(_) => Self { host: default_host.into(), path: text },
            None => Self { host: default_host.into(), path: format!("hashicorp/{text}") },
        }
    }

    pub(super) fn address(&self) -> String {
        format!("{}/{}", self.host, self.path)
    }

    /// Such as `kubernetes`.
    pub(super) fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    pub(super) fn role(&self) -> Role {
        match self.known() {
            Some((role, _)) => role,
            None if self.address() == BUILT_IN => Role::BuiltIn,
            None => Role::Unknown,
        }
    }

    /// What conda-forge has it as.
    pub(super) fn program(&self) -> Option<Program> {
        self.known()?.1
    }

    fn known(&self) -> Option<(Role, Option<Program>)> {
        Some(match self.path.split_once('/').filter(|_| self.is_public())? {
            ("alekc" | "hashicorp", "kubectl") => (Role::Cluster, Some(Program::KubectlProvider)),
            ("gavinbunney", "kubectl") => (Role::Cluster, None),
            ("hashicorp" | "opentofu", name) => match name {
                "kubernetes" => (Role::Cluster, Some(Program::KubernetesProvider)),
                "helm" => (Role::Cluster, Some(Program::HelmProvider)),
                "external" => (Role::Utility, Some(Program::ExternalProvider)),
                "local" => (Role::Utility, Some(Program::LocalProvider)),
                "null" => (Role::Utility, Some(Program::NullProvider)),
                "random" => (Role::Utility, Some(Program::RandomProvider)),
                "time" => (Role::Utility, Some(Program::TimeProvider)),
                "tls" => (Role::Utility, Some(Program::TlsProvider)),
                "cloudinit" => (Role::Utility, Some(Program::CloudinitProvider)),
                "template" => (Role::Utility, Some(Program::TemplateProvider)),
                "aws" => (Role::Cloud, Some(Program::AwsProvider)),
                _ => return None,
            },
            _ => return None,
        })
    }

    fn is_public(&self) -> bool {
        [TOFU_HOST, TERRAFORM_HOST].contains(&self.host.as_str())
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_public() { f.write_str(&self.path) } else { f.write_str(&self.address()) }
    }
}

/// The providers of each folder, with those of all earlier ones, whose resources it may destroy.
pub(super) fn select(surveys: &[Survey], has_token_source: bool, programs: &Programs) -> Vec<Selection> {
    let mut selection = Selection::new();
    let mut selections = Vec::new();
    for survey in surveys {
        let mut sources = needed(survey);
        if has_token_source {
            sources.insert(Source::parse("external", survey.tool));
        }
        for source in sources {
            let supply = supply(&source, survey, surveys, programs);
            selection.insert(source, supply);
        }
        selections.push(selection.clone());
    }
    selections
}

fn needed(survey: &Survey) -> BTreeSet<Source> {
    let modules = survey.modules.iter();
    let sources = modules.flat_map(|module| module.uses().into_iter().map(|used| module.source(used.local_name)));
    sources.filter(|source| source.role() != Role::BuiltIn).collect()
}

fn supply(source: &Source, survey: &Survey, all: &[Survey], programs: &Programs) -> Supply {
    let wanted = |survey: &Survey| [constraints(source, survey), locked(source, survey).into_iter().collect()].concat();
    let builds = source.program().map(|program| programs.builds(program)).unwrap_or_default();
    match fitting(&builds, &wanted(survey), &all.iter().flat_map(wanted).collect::<Vec<_>>()) {
        Some(build) => Supply::Pinned(build),
        None => Supply::Fetched { locked: locked(source, survey), constraints: constraints(source, survey) },
    }
}

/// If none meets `required_version`, the usual one says so in its own words.
pub(super) fn tool(survey: &Survey, all: &[Survey], programs: &Programs) -> Build {
    let wanted = |survey: &Survey| -> Vec<String> {
        let settings = survey.modules.iter().flat_map(|module| module.inside("terraform"));
        let required = settings.filter(|(_, setting)| setting.name == "required_version");
        required.filter_map(|(_, setting)| setting.literal().map(str::to_owned)).collect()
    };
    let program = survey.tool.program();
    let of_all: Vec<String> = all.iter().flat_map(wanted).collect();
    let mut builds = programs.builds(program);
    // A cache that an earlier release has filled goes on serving.
    builds.sort_by_cached_key(|build| {
        programs.is_offline() && matches!(programs.locate(*build), Ok(Location::Remote(_)))
    });
    fitting(&builds, &wanted(survey), &of_all).unwrap_or(programs.build(program))
}

/// One that suits every folder comes first, since an older version cannot read a newer one's state.
fn fitting(builds: &[Build], own: &[String], of_all: &[String]) -> Option<Build> {
    let meeting = |constraints: &[String]| {
        builds.iter().copied().find(|build| constraints.iter().all(|it| versions::allows(it, build.version)))
    };
    meeting(of_all).or_else(|| meeting(own))
}

/// The lock file may be the other tool's, with the other host.
fn locked(source: &Source, survey: &Survey) -> Option<String> {
    let mut entries = survey.locked.iter();
    let other_tools = || entries.find(|(locked, _)| locked.path == source.path).map(|(_, version)| version);
    survey.locked.get(source).or_else(other_tools).cloned()
}

fn constraints(source: &Source, survey: &Survey) -> Vec<String> {
    let of_source = survey.modules.iter().flat_map(|module| {
        module.constraints().into_iter().filter(|(local_name, _)| module.source(local_name) == *source)
    });
    of_source.map(|(_, constraint)| constraint.into()).collect()
}
