//! The tables of pinned packages, and the platforms that they are for.

use std::{cmp::Reverse, env, path::Path};

use rattler_conda_types::Subdir;

use super::Build;
use super::Program;

const PACKAGES: &str = include_str!("packages.txt");
const GLIBC_LOADERS: [&str; 2] = ["/lib64/ld-linux-x86-64.so.2", "/lib/ld-linux-aarch64.so.1"];

/// One package on conda-forge.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pin {
    /// The program that it is fetched for.
    pub(super) name: &'static str,
    pub(super) subdir: Subdir,
    pub(super) package: &'static str,
    pub(super) bytes: u64,
    pub(super) sha256: &'static str,
}

impl Pin {
    /// The package's name and its version.
    fn identity(self) -> (&'static str, &'static str) {
        self.package.rsplit_once('-').and_then(|(rest, _)| rest.rsplit_once('-')).unwrap_or_default()
    }

    pub(super) fn version(self) -> &'static str {
        self.identity().1
    }
}

/// The lines of a table, as pins of the program `name`.
pub(super) fn read(table: &'static str, name: &'static str) -> impl Iterator<Item = Pin> {
    table.lines().filter_map(move |line| {
        let [subdir, package, bytes, sha256] = line.split(' ').collect::<Vec<_>>()[..] else { return None };
        Some(Pin { name, subdir: subdir.parse().ok()?, package, bytes: bytes.parse().ok()?, sha256 })
    })
}

fn all_of(program: Program) -> impl Iterator<Item = Pin> {
    read(PACKAGES, program.name()).filter(move |pin| pin.identity().0 == program.package())
}

pub(super) fn of(build: Build, platform: Subdir) -> Option<Pin> {
    all_of(build.program).find(|pin| pin.subdir == platform && pin.version() == build.version)
}

/// For one platform or for any, the newest first.
pub(super) fn versions(program: Program, platform: Option<Subdir>) -> Vec<&'static str> {
    let pins = all_of(program).filter(|pin| platform.is_none_or(|platform| pin.subdir == platform));
    let mut versions: Vec<_> = pins.map(Pin::version).collect();
    versions.sort_by_key(|version| Reverse(version.split('.').map(|it| it.parse::<u32>().ok()).collect::<Vec<_>>()));
    versions.dedup();
    versions
}

/// Whose packages run on this machine, or else what it is.
pub(super) fn platform() -> Result<Subdir, String> {
    if let Some(name) = env::var("APPLYRACE_PLATFORM").ok().filter(|name| !name.is_empty()) {
        return name.parse().map_err(|_| format!("APPLYRACE_PLATFORM={name}"));
    }
    // NixOS has a loader that only prints an error, unless nix-ld is set up.
    let has_loader = GLIBC_LOADERS.iter().any(|loader| Path::new(loader).exists())
        && (!Path::new("/etc/NIXOS").exists() || env::var_os("NIX_LD").is_some());
    match (env::consts::OS, env::consts::ARCH) {
        ("linux", _) if !has_loader => Err("Linux without glibc's loader, such as Alpine or NixOS".to_owned()),
        ("linux", "x86_64") => Ok(Subdir::Linux64),
        ("linux", "aarch64") => Ok(Subdir::LinuxAarch64),
        ("macos", "x86_64") => Ok(Subdir::Osx64),
        ("macos", "aarch64") => Ok(Subdir::OsxArm64),
        (system, architecture) => Err(format!("{system} {architecture}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_but_the_first_is_a_package_of_a_program() {
        let is_wanted = |pin: &Pin| Program::all().any(|program| program.package() == pin.identity().0);
        assert_eq!(read(PACKAGES, "").filter(is_wanted).count(), PACKAGES.lines().count() - 1);
    }
}
