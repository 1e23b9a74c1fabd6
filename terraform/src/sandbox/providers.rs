//! Which providers run and which are stubs, and which version of each, and of the tool, a working copy gets.

use std::collections::{BTreeMap, BTreeSet};

use applyrace_model::{Caveat, Tool};
use applyrace_programs::{Build, Program, ProgramLocation, Programs};

use super::module_tree::ModuleTree;
use super::{Inputs, stubs};
use crate::sandbox;
use crate::source::provider::{ProviderSource, SandboxRole};
use crate::source::versions;

#[derive(Clone, Debug)]
pub(super) enum ProviderSupply {
    Pinned(Build),
    /// Left to the tool's `init`. If that cannot fetch it, the nearest build runs.
    Fetched {
        locked: Option<String>,
        wanted: String,
        nearest: Option<Build>,
    },
    /// In the place of a version that cannot be had.
    Nearest {
        build: Build,
        wanted: String,
    },
    Stub,
}

pub(super) type Selection = BTreeMap<ProviderSource, ProviderSupply>;

/// The providers of each folder, with those of all earlier ones, whose resources it may destroy.
pub(super) fn select(module_trees: &[ModuleTree], has_token_source: bool, programs: &Programs) -> Vec<Selection> {
    let mut selection = Selection::new();
    let mut selections = Vec::new();
    for module_tree in module_trees {
        let mut sources = needed(module_tree);
        if has_token_source {
            sources.insert(ProviderSource::parse("external", module_tree.tool));
        }
        for source in sources {
            let supply = supply(&source, module_tree, module_trees, programs);
            selection.insert(source, supply);
        }
        selections.push(selection.clone());
    }
    selections
}

fn needed(module_tree: &ModuleTree) -> BTreeSet<ProviderSource> {
    let mut sources = BTreeSet::new();
    for module in &module_tree.modules {
        for used in module.uses() {
            let reads_a_state = used.kind == stubs::STATE_READER;
            sources.insert(if reads_a_state {
                ProviderSource::parse(stubs::STATE_PROVIDER, module_tree.tool)
            } else {
                module.source(used.local_name)
            });
        }
    }
    sources.retain(|source| source.role() != SandboxRole::BuiltIn);
    sources
}

fn supply(
    source: &ProviderSource,
    module_tree: &ModuleTree,
    all: &[ModuleTree],
    programs: &Programs,
) -> ProviderSupply {
    let program = match Program::provider(source.name()) {
        Some(program) if source.role() != SandboxRole::Stub => program,
        _ => return ProviderSupply::Stub,
    };
    let wanted = |module_tree| wanted_versions(source, module_tree);
    let (own, builds) = (wanted(module_tree), obtainable(program, programs, programs.is_offline()));
    if !source.is_a_fork()
        && let Some(build) = fitting(&builds, &own, &all.iter().flat_map(wanted).collect::<Vec<_>>())
    {
        return ProviderSupply::Pinned(build);
    }
    // A lock file's version says more than the constraints that it meets.
    let locked = locked(source, module_tree);
    let constraints = constraints(source, module_tree);
    let meets = |build: &&Build| constraints.iter().all(|it| versions::allows(it, build.version));
    let allowed: Vec<Build> = builds.iter().filter(meets).copied().collect();
    let nearest = versions::nearest(if allowed.is_empty() { &builds } else { &allowed }, &own);
    let wanted = locked.clone().unwrap_or_else(|| described(constraints));
    match nearest {
        Some(build) if programs.is_offline() => ProviderSupply::Nearest { build, wanted },
        _ => ProviderSupply::Fetched { locked, wanted, nearest },
    }
}

/// Returns a provider's locked version, and the constraints on it.
pub(super) fn wanted_versions(source: &ProviderSource, module_tree: &ModuleTree) -> Vec<String> {
    [Vec::from_iter(locked(source, module_tree)), constraints(source, module_tree)].concat()
}

/// Returns the `required_version` of each module that has one.
pub(super) fn required_versions(module_tree: &ModuleTree) -> Vec<String> {
    let settings = module_tree.modules.iter().flat_map(|module| module.inside("terraform"));
    let required = settings.filter(|(_, setting)| setting.name == "required_version");
    required.filter_map(|(_, setting)| setting.literal().map(str::to_owned)).collect()
}

fn described(mut constraints: Vec<String>) -> String {
    constraints.sort();
    constraints.dedup();
    if constraints.is_empty() { "at any version".to_owned() } else { constraints.join(", ") }
}

/// With none at hand, the usual one is left to say that it is missing.
fn obtainable(program: Program, programs: &Programs, must_be_at_hand: bool) -> Vec<Build> {
    let builds = programs.builds(program);
    let is_at_hand =
        |build: &Build| matches!(programs.locate(*build), Ok(ProgramLocation::Own(_) | ProgramLocation::Cached(_)));
    match builds.iter().copied().filter(is_at_hand).collect::<Vec<_>>() {
        _ if !must_be_at_hand => builds,
        at_hand if at_hand.is_empty() => builds.into_iter().take(1).collect(),
        at_hand => at_hand,
    }
}

/// The build of the tool, with a caveat if it does not meet `required_version`.
pub(super) fn tool(
    module_tree: &ModuleTree,
    all: &[ModuleTree],
    programs: &Programs,
    inputs: &Inputs,
) -> (Build, Option<Caveat>) {
    let (program, own) = (sandbox::program_of(module_tree.tool), required_versions(module_tree));
    let is_unasked = module_tree.tool == Tool::Terraform && inputs.is_tool_inferred;
    let builds = obtainable(program, programs, programs.is_offline() || is_unasked);
    if let Some(build) = fitting(&builds, &own, &all.iter().flat_map(required_versions).collect::<Vec<_>>()) {
        return (build, None);
    }
    // A constraint that no OpenTofu meets is in Terraform's numbers, and says nothing of which OpenTofu is nearest.
    let nearest =
        if module_tree.tool == Tool::Tofu { builds.first().copied() } else { versions::nearest(&builds, &own) };
    let build = nearest.unwrap_or(programs.build(program));
    let is_known = !own.is_empty() && !matches!(programs.locate(build), Ok(ProgramLocation::Own(_)));
    (build, is_known.then(|| other_version("required_version", &described(own), build)))
}

pub(super) fn other_version(name: &str, wanted: &str, used: Build) -> Caveat {
    Caveat::OtherVersion { program: name.to_owned(), wanted: wanted.to_owned(), used: used.to_string() }
}

/// One that suits every folder comes first, since an older version cannot read a newer one's state.
fn fitting(builds: &[Build], own: &[String], of_all: &[String]) -> Option<Build> {
    let meeting = |constraints: &[String]| {
        builds.iter().copied().find(|build| constraints.iter().all(|it| versions::allows(it, build.version)))
    };
    meeting(of_all).or_else(|| meeting(own))
}

/// The lock file may be the other tool's, with the other host.
fn locked(source: &ProviderSource, module_tree: &ModuleTree) -> Option<String> {
    let mut entries = module_tree.locked.iter();
    let other_tools = || entries.find(|(locked, _)| locked.path == source.path).map(|(_, version)| version);
    module_tree.locked.get(source).or_else(other_tools).cloned()
}

fn constraints(source: &ProviderSource, module_tree: &ModuleTree) -> Vec<String> {
    let of_source = module_tree.modules.iter().flat_map(|module| {
        module.constraints().into_iter().filter(|(local_name, _)| module.source(local_name) == *source)
    });
    of_source.map(|(_, constraint)| constraint.into()).collect()
}
