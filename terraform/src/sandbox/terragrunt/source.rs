//! A unit's source: where it is at hand, or else fetching it.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use applyrace_programs::{Job, Program};

use super::record::RecordedCommand;
use super::{CACHE, RUN, TerragruntUnit};
use crate::error::{FolderError, unwritable};
use crate::files::names::UNIT_FILE;
use crate::hcl::quoted;
use crate::sandbox::{links, replace_file};
use crate::source::credentials::DownloadCredentials;
use crate::source::mirror::FileMirror;
use crate::source::packages::Packages;
use crate::terragrunt::is_remote;

/// The `--source` that leads Terragrunt to a copy, if the unit has a source.
pub(super) async fn source_argument(
    unit: &TerragruntUnit<'_>,
    source: &str,
    mirror: &mut FileMirror,
) -> Result<Option<OsString>, FolderError> {
    let (package, inner) = if source.is_empty() {
        return Ok(None);
    } else if !is_remote(source) {
        let address = source.split('?').next().unwrap_or_default();
        let (package, inner) = address.split_once("//").unwrap_or((address, ""));
        let package = mirror.original_of(Path::new(package)).unwrap_or_else(|| unit.dir.join(package));
        let package = mirror.include(&package).await?;
        if !mirror.may_copy(&package) {
            return Err(
                unit.error("its source is outside the repository; pass --allow-read PATH if it may be read".into())
            );
        }
        (mirror.copy_of(&package), inner.into())
    } else if let Some((package, inner)) = find(unit.packages, source) {
        let package = mirror.include_from_disk(package).await?;
        (mirror.copy_of(&package), inner.into())
    } else if unit.programs.is_offline() && !source.contains("file:") {
        // A URL may hold a password.
        let address = format!("the source {}", source.rsplit('@').next().unwrap_or(source));
        return Err(FolderError::ModuleOffline { place: unit.dir.join(UNIT_FILE).display().to_string(), address });
    } else {
        fetch(unit, source).await?
    };
    Ok(Some(["--source=".as_ref(), package.as_os_str(), "//".as_ref(), inner.as_os_str()].into_iter().collect()))
}

/// The package's folder, and the module's within it. A unit of our own fetches it, so that nothing of the user's unit
/// is evaluated where there are credentials and a network.
async fn fetch(unit: &TerragruntUnit<'_>, source: &str) -> Result<(PathBuf, PathBuf), FolderError> {
    let home = unit.places.downloads.join("source");
    let folder = home.join("unit");
    fs::create_dir_all(&folder).map_err(unwritable(&folder))?;
    replace_file(&folder.join(UNIT_FILE), &format!("terraform {{\n  source = {}\n}}\n", quoted(source)))?;

    let (credentials, job) = if unit.programs.is_offline() {
        (DownloadCredentials::default(), Job::Install)
    } else {
        (DownloadCredentials::of_the_user().await, Job::Fetch)
    };
    let mut command = credentials.widen(unit.confinement).command(&unit.programs.path(Program::Terragrunt).await?, job);
    unit.prepare(&mut command, &home, &RUN)?;
    command.envs(credentials.environment.clone()).current_dir(&folder).args(["--", "plan"]);
    let ended = unit.run(command, &credentials.secrets).await;
    // The record of the environment holds the credentials.
    RecordedCommand::forget_environment(&home)?;
    links::keep_within(&home, &home)?;
    ended?;

    let dir = RecordedCommand::working_folder(&home, &home.join(CACHE))?;
    // Two folders with digests for names lie between the cache and the source.
    let depth = home.join(CACHE).iter().count() + 2;
    Ok((dir.iter().take(depth).collect(), dir.iter().skip(depth).collect()))
}

/// Terragrunt writes a registry's module as `tfr://HOST/NAMESPACE/NAME/PROVIDER?version=VERSION`.
fn find<'p, 's>(packages: &'p Packages, source: &'s str) -> Option<(&'p Path, &'s str)> {
    match source.strip_prefix("tfr://").and_then(|rest| rest.split_once("?version=")) {
        Some((address, version)) => packages.find(address.trim_start_matches('/'), Some(version)),
        None => packages.find(source, None),
    }
}
