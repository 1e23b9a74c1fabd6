//! Having the tool install a working copy's modules, and then its providers. Neither step starts a provider.

use std::{
    collections::BTreeMap,
    env, fs, io,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

use applyrace_programs::{Build, Location, Programs};
use tokio::process::Command;

use super::{
    Error, Tool, WorkingCopy, environment,
    error::unwritable,
    lock,
    packages::Manifest,
    process,
    providers::{Selection, Source, Supply},
    replace_file,
    survey::Survey,
    syntax::quoted,
};

/// Fetches the modules, and guards each one that the tool says it will load.
pub(super) async fn modules(copy: &WorkingCopy, survey: &mut Survey) -> Result<(), Error> {
    if survey.modules.iter().all(|module| module.inside("module").next().is_none()) {
        return Ok(());
    }
    write_cli_config(copy, &[], &[])?;
    let mut command = step(copy, "get");
    environment::allow_downloads(&mut command);
    run(copy, command, "get the modules of").await?;

    let path = copy.data_dir().join("modules/modules.json");
    let manifest =
        fs::read(&path).and_then(|bytes| serde_json::from_slice::<Manifest>(&bytes).map_err(io::Error::from));
    let modules = manifest.map_err(unwritable(&path))?.modules;
    let mut installed: Vec<_> = modules.into_iter().map(|module| (module.key, module.dir)).collect();
    installed.sort();
    survey.add_installed(&installed).await
}

/// Initialises the copy with the selected providers. The tool can install no others.
pub(super) async fn providers(copy: &WorkingCopy, selection: &Selection, programs: &Programs) -> Result<(), Error> {
    let (mut mirrored, mut fetched, mut versions) = (Vec::new(), Vec::new(), BTreeMap::new());
    let mut links = Vec::new();
    for (source, supply) in selection {
        match supply {
            Supply::Pinned(build) => {
                if programs.is_offline()
                    && !build.is_default()
                    && matches!(programs.locate(*build)?, Location::Remote(_))
                {
                    let way_out = format!("Run `applyrace fetch {build}` first");
                    return Err(offline(copy, source, build.version.to_owned(), way_out));
                }
                links.push((programs.path_of(*build).await?, offer(&copy.layout.provider_mirror(), source, *build)?));
                versions.insert(source.clone(), build.version.into());
                mirrored.push(source);
            }
            Supply::Fetched { locked, constraints } if programs.is_offline() => {
                let wanted = match locked {
                    Some(version) => format!("locked at {version}"),
                    None if constraints.is_empty() => "any version".into(),
                    None => constraints.join(", "),
                };
                let way_out =
                    "No such version is pinned for this platform, so only `init` can fetch it. Run without --offline";
                return Err(offline(copy, source, wanted, way_out.to_owned()));
            }
            Supply::Fetched { locked, .. } => {
                versions.extend(locked.clone().map(|version| (source.clone(), version)));
                fetched.push(source);
            }
        }
    }
    write_cli_config(copy, &mirrored, &fetched)?;
    lock::write(&copy.dir, &versions)?;

    let mut command = step(copy, "init");
    command.args(["-get=false", "-input=false"]);
    if !fetched.is_empty() {
        environment::allow_downloads(&mut command);
    }
    run(copy, command, "initialise").await?;
    for (executable, place) in links {
        fs::remove_file(&place).and_then(|()| symlink(executable, &place)).map_err(unwritable(&place))?;
    }
    lock::write(&copy.dir, &lock::read(&copy.dir, &copy.original(), copy.tool)?)
}

fn step(copy: &WorkingCopy, name: &str) -> Command {
    let mut command = copy.command();
    command.args([name, "-no-color"]);
    // OpenTofu allows variables in a module's source.
    if copy.tool == Tool::Tofu {
        command.args(copy.variable_arguments());
    }
    command
}

async fn run(copy: &WorkingCopy, command: Command, failed_to: &'static str) -> Result<(), Error> {
    let finished = process::run(command, process::DOWNLOAD_DEADLINE).await?;
    if finished.status.success() {
        return Ok(());
    }
    let printed = if finished.stderr.is_empty() { &finished.stdout } else { &finished.stderr };
    let mut output = copy.layout.scrub(String::from_utf8_lossy(printed).trim());
    if output.is_empty() {
        output = format!("it printed nothing, and ended with {}", finished.status);
    } else if output.contains("required_version") {
        output += "\nChoose the other tool with --engine, or name a binary of a version that fits with --binary";
    }
    Err(Error::Tool { tool: copy.tool.program().name(), failed_to, path: copy.original(), output })
}

/// Puts an empty file in the provider's place in the mirror, in the layout that the tool uses without copying. `init`
/// would hash the real one twice, which for the aws provider takes longer than all else.
fn offer(mirror: &Path, source: &Source, build: Build) -> Result<PathBuf, Error> {
    let system = if env::consts::OS == "macos" { "darwin" } else { env::consts::OS };
    let architecture = if env::consts::ARCH == "aarch64" { "arm64" } else { "amd64" };
    let dir = mirror.join(source.address()).join(build.version).join(format!("{system}_{architecture}"));
    let place = dir.join(format!("terraform-provider-{}_v{}", source.name(), build.version));
    fs::create_dir_all(&dir).map_err(unwritable(&dir))?;
    replace_file(&place, "").map(|()| place)
}

fn write_cli_config(copy: &WorkingCopy, mirrored: &[&Source], fetched: &[&Source]) -> Result<(), Error> {
    let list =
        |sources: &[&Source]| sources.iter().map(|source| quoted(&source.address())).collect::<Vec<_>>().join(", ");
    let mirror = copy.layout.provider_mirror();
    fs::create_dir_all(&mirror).map_err(unwritable(&mirror))?;
    // This file's older dialect has no interpolation to escape.
    let mirror = serde_json::Value::from(mirror.to_string_lossy());
    let mut methods = String::new();
    // An empty `include` allows everything, which is harmless only for the mirror on its own.
    if !mirrored.is_empty() || fetched.is_empty() {
        methods += &format!("  filesystem_mirror {{\n    path = {mirror}\n    include = [{}]\n  }}\n", list(mirrored));
    }
    if !fetched.is_empty() {
        methods += &format!("  direct {{\n    include = [{}]\n  }}\n", list(fetched));
    }
    replace_file(&copy.cli_config(), &format!("disable_checkpoint = true\nprovider_installation {{\n{methods}}}\n"))
}

fn offline(copy: &WorkingCopy, source: &Source, wanted: String, way_out: String) -> Error {
    Error::ProviderOffline { dir: copy.original(), provider: source.to_string(), wanted, way_out }
}
