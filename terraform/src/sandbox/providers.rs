//! Which providers are harmless, and which build of each a working copy gets.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use applyrace_programs::Program;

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
pub(super) enum Build {
    Pinned(Program),
    /// Left to the tool's `init`.
    Fetched {
        locked: Option<String>,
        constraints: Vec<String>,
    },
}

pub(super) type Selection = BTreeMap<Source, Build>;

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

    /// The pinned builds, the preferred one first.
    pub(super) fn pins(&self) -> &'static [Program] {
        self.known().map_or(&[], |(_, pins)| pins)
    }

    fn known(&self) -> Option<(Role, &'static [Program])> {
        Some(match self.path.split_once('/').filter(|_| self.is_public())? {
            ("alekc" | "hashicorp", "kubectl") => (Role::Cluster, &[Program::KubectlProvider]),
            ("gavinbunney", "kubectl") => (Role::Cluster, &[]),
            ("hashicorp" | "opentofu", name) => match name {
                "kubernetes" => (Role::Cluster, &[Program::KubernetesProvider, Program::KubernetesProvider3]),
                "helm" => (Role::Cluster, &[Program::HelmProvider, Program::HelmProvider2]),
                "external" => (Role::Utility, &[Program::ExternalProvider]),
                "local" => (Role::Utility, &[Program::LocalProvider]),
                "null" => (Role::Utility, &[Program::NullProvider]),
                "random" => (Role::Utility, &[Program::RandomProvider]),
                "time" => (Role::Utility, &[Program::TimeProvider]),
                "tls" => (Role::Utility, &[Program::TlsProvider]),
                "cloudinit" => (Role::Utility, &[Program::CloudinitProvider]),
                "template" => (Role::Utility, &[]),
                "aws" => (Role::Cloud, &[Program::AwsProvider, Program::AwsProvider5]),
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
pub(super) fn select(surveys: &[Survey], has_token_source: bool) -> Vec<Selection> {
    let mut selection = Selection::new();
    let mut selections = Vec::new();
    for survey in surveys {
        let mut sources = needed(survey);
        if has_token_source {
            sources.insert(Source::parse("external", survey.tool));
        }
        for source in sources {
            let build = build(&source, survey, surveys);
            selection.insert(source, build);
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

/// A pin that suits every folder comes first, since an older provider cannot read a newer one's state.
fn build(source: &Source, survey: &Survey, all: &[Survey]) -> Build {
    let suits = |survey: &Survey, pin: &Program| {
        locked(source, survey).is_none_or(|locked| locked == pin.version())
            && constraints(source, survey).iter().all(|constraint| versions::allows(constraint, pin.version()))
    };
    let pins = || source.pins().iter();
    let pin =
        pins().find(|pin| all.iter().all(|any| suits(any, pin))).or_else(|| pins().find(|pin| suits(survey, pin)));
    match pin {
        Some(pin) => Build::Pinned(*pin),
        None => Build::Fetched { locked: locked(source, survey), constraints: constraints(source, survey) },
    }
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
