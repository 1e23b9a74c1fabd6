//! Having the tool install a working copy's modules, and then its providers. Neither step starts a provider.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use applyrace_model::placeholder::has_token;
use applyrace_model::{Caveat, Tool};
use applyrace_programs::{Job, Programs};
use serde_json::{Value, json};
use tokio::process::Command;

use super::module_tree::ModuleTree;
use super::module_tree::modules::{add_installed, adopt_linked_modules, may_download, stub_all_but};
use super::providers::{ProviderSupply, Selection, other_version};
use super::{InstalledProvider, WorkingCopy, links, lock, replace_file};
use crate::error::{FolderError, unwritable};
use crate::hcl::quoted;
use crate::process;
use crate::source::credentials::DownloadCredentials;
use crate::source::packages::ModulesManifest;
use crate::source::provider::ProviderSource;
use crate::source::versions::installs_with_variables;

/// Fetches the modules, and guards each one that the tool says it will load. One that cannot be fetched becomes a stub.
/// Returns the folder of each, by its prefix.
pub(super) async fn modules(
    copy: &mut WorkingCopy,
    module_tree: &mut ModuleTree,
) -> Result<BTreeMap<String, PathBuf>, FolderError> {
    if module_tree.modules.iter().all(|module| module.inside("module").next().is_none()) {
        return Ok([(String::new(), copy.dir.clone())].into());
    }
    write_cli_config(copy, &[])?;
    let credentials = if may_download(module_tree) { Some(DownloadCredentials::of_the_user().await) } else { None };
    if let Some(credentials) = &credentials {
        copy.layout.secrets.extend(&credentials.secrets);
    }
    loop {
        let ended = run(copy, step(copy, "get", credentials.as_ref()), "get the modules of").await;
        adopt_linked_modules(module_tree).await?;
        if copy.data_dir().join("modules").exists() {
            links::keep_within(&copy.data_dir().join("modules"), &copy.layout.root)?;
        }
        let path = copy.data_dir().join("modules/modules.json");
        let manifest = fs::read(&path)
            .and_then(|bytes| serde_json::from_slice::<ModulesManifest>(&bytes).map_err(io::Error::from));
        let modules = match (manifest, &ended) {
            (Ok(manifest), _) => manifest.modules,
            (Err(cause), Ok(())) => return Err(unwritable(&path)(cause)),
            (Err(_), Err(_)) => Vec::new(),
        };
        let mut installed: Vec<_> = modules.into_iter().map(|module| (module.key, module.dir)).collect();
        installed.retain(|(_, dir)| ended.is_ok() || copy.dir.join(dir).is_dir());
        installed.sort();
        let modules = add_installed(module_tree, &installed).await?;
        // Each round makes at least one more stub, so the rounds end.
        if ended.is_ok() || !stub_all_but(module_tree, &modules)? {
            return ended.map(|()| modules);
        }
    }
}

/// Initialises the copy with the selected providers. The tool can install no others.
pub(super) async fn providers(
    copy: &mut WorkingCopy,
    selection: &Selection,
    programs: &Programs,
) -> Result<Vec<Caveat>, FolderError> {
    let (mut mirrored, mut versions) = (Vec::new(), BTreeMap::new());
    let (mut places, mut caveats) = (Vec::new(), Vec::new());
    for (source, supply) in selection {
        let (executable, version) = match supply {
            ProviderSupply::Pinned(build) => (Some(programs.path_of(*build).await?), Some(build.version)),
            ProviderSupply::Fetched(provider) => (Some(provider.executable.clone()), Some(provider.version.as_str())),
            ProviderSupply::Nearest { build, wanted } => {
                caveats.push(other_version(&source.to_string(), wanted, build));
                (Some(programs.path_of(*build).await?), None)
            }
            ProviderSupply::NearestFetched { provider, wanted } => {
                caveats.push(other_version(&source.to_string(), wanted, &provider.version));
                (Some(provider.executable.clone()), None)
            }
            ProviderSupply::Missing { wanted } => {
                let (dir, provider, wanted) = (copy.original(), source.to_string(), wanted.clone());
                return Err(FolderError::ProviderOffline { dir, provider, wanted });
            }
            ProviderSupply::Stub => (None, None),
        };
        match (executable, version) {
            (Some(executable), Some(version)) if !source.is_modelled() => {
                places.push((executable, offer(&copy.layout.provider_mirror, source, version)?));
                versions.insert(source.clone(), version.into());
                mirrored.push(source);
            }
            (executable, _) => {
                // The pinned builds of a modelled provider are few, and the user's may have arguments that they lack.
                let is_as_wanted = matches!(supply, ProviderSupply::Fetched(_));
                copy.uninstalled.push(InstalledProvider { address: source.address(), executable, is_as_wanted });
            }
        }
    }
    write_cli_config(copy, &mirrored)?;
    lock::write(&copy.dir, &versions)?;
    let mut command = step(copy, "init", None);
    command.args(["-get=false", "-input=false"]);
    // The tool neither installs a provider that it is told is running, nor holds it to a version. `init` calls none.
    let running = json!({"Protocol": "grpc", "ProtocolVersion": 5, "Pid": std::process::id(), "Test": true, "Addr": {"Network": "unix", "String": "unused"}});
    let running: Value = copy.uninstalled.iter().map(|provider| (&provider.address, running.clone())).collect();
    command.env("TF_REATTACH_PROVIDERS", running.to_string());
    run(copy, command, "initialise").await?;
    for (executable, place) in places {
        links::relink(&place, &executable)?;
        copy.confinement = copy.confinement.clone().reading([executable]);
    }
    lock::write(&copy.dir, &lock::read(&copy.dir, &copy.original(), copy.tool)?)?;
    Ok(caveats)
}

/// Only a step that has `credentials` has the network.
fn step(copy: &WorkingCopy, name: &str, credentials: Option<&DownloadCredentials>) -> Command {
    let mut command = copy.prepared(match credentials {
        Some(credentials) => credentials.widen(&copy.confinement).command(&copy.binary, Job::Fetch),
        None => copy.confinement.command(&copy.binary, Job::Install),
    });
    command.envs(credentials.iter().flat_map(|credentials| credentials.environment.clone()));
    command.args([name, "-no-color"]);
    if installs_with_variables(copy.tool, copy.tool_version) {
        command.args(copy.variable_arguments());
    }
    // Terraform parses every variable here, and refuses the bare token of an unknown output for one that is not a string.
    // Such a variable gets a placeholder of its own type only once the modules are installed and have been read.
    if copy.tool == Tool::Terraform {
        for (name, value) in &copy.variables.environment {
            if has_token(&value.to_string_lossy()) {
                command.env_remove(name);
            }
        }
    }
    command
}

pub(super) async fn run(copy: &WorkingCopy, command: Command, failed_to: &'static str) -> Result<(), FolderError> {
    let finished = process::run(command, process::DOWNLOAD_DEADLINE).await?;
    if finished.status.success() {
        return Ok(());
    }
    let printed = if finished.stderr.is_empty() { &finished.stdout } else { &finished.stderr };
    let mut output = copy.layout.shown(printed);
    if output.is_empty() {
        output = format!("it printed nothing, and ended with {}", finished.status);
    }
    Err(FolderError::Tool { tool: copy.tool.name(), failed_to, path: copy.original(), output })
}

/// Puts an empty file in the provider's place in the mirror, in the layout that the tool uses without copying. `init`
/// would hash the real one twice, which for the aws provider takes longer than all else.
fn offer(mirror: &Path, source: &ProviderSource, version: &str) -> Result<PathBuf, FolderError> {
    let dir = mirror.join(source.address()).join(version).join(platform_folder());
    let place = dir.join(format!("terraform-provider-{}_v{version}", source.name()));
    fs::create_dir_all(&dir).map_err(unwritable(&dir))?;
    replace_file(&place, "").map(|()| place)
}

/// The tool's name for this machine's platform.
pub(super) fn platform_folder() -> String {
    let system = if env::consts::OS == "macos" { "darwin" } else { env::consts::OS };
    let architecture = if env::consts::ARCH == "aarch64" { "arm64" } else { "amd64" };
    format!("{system}_{architecture}")
}

fn write_cli_config(copy: &WorkingCopy, mirrored: &[&ProviderSource]) -> Result<(), FolderError> {
    let included = mirrored.iter().map(|source| quoted(&source.address())).collect::<Vec<_>>().join(", ");
    // This file's older dialect has no interpolation to escape.
    let mirror = serde_json::Value::from(copy.layout.provider_mirror.to_string_lossy());
    let method = format!("  filesystem_mirror {{\n    path = {mirror}\n    include = [{included}]\n  }}\n");
    replace_file(&copy.cli_config(), &format!("disable_checkpoint = true\nprovider_installation {{\n{method}}}\n"))
}
