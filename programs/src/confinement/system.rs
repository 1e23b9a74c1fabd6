//! The parts of the machine that every confined program sees.
//!
//! They are listed one by one, because `/etc`, `/usr/local/etc` and `/usr/src` may hold secrets. `/proc` is not among
//! them, so no program can read an environment, not even its own.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::Job;

const PROGRAMS_AND_LIBRARIES: [&str; 15] = [
    "/bin",
    "/sbin",
    "/lib",
    "/lib64",
    "/usr/bin",
    "/usr/sbin",
    "/usr/lib",
    "/usr/lib64",
    "/usr/libexec",
    "/usr/local/bin",
    "/usr/local/lib",
    "/usr/share/zoneinfo",
    "/etc/alternatives",
    "/etc/ld.so.cache",
    "/nix/store",
];

/// It takes these to find a host and to trust it. ssh also refuses a user who has no name.
const FOR_FETCHING: [&str; 19] = [
    "/etc/resolv.conf",
    "/etc/hosts",
    "/etc/nsswitch.conf",
    "/etc/gai.conf",
    "/etc/passwd",
    "/etc/ssl/certs",
    "/etc/ssl/cert.pem",
    "/etc/ssl/openssl.cnf",
    "/etc/pki/tls/certs",
    "/etc/pki/ca-trust",
    "/etc/ca-certificates",
    "/etc/crypto-policies",
    "/etc/ssh/ssh_known_hosts",
    "/usr/share/ca-certificates",
    "/usr/share/git-core",
    "/usr/local/libexec",
    "/usr/local/share/ca-certificates",
    "/usr/local/share/git-core",
    "/usr/share/crypto-policies",
];

/// All that it may open in `/dev`. The terminal is not among them.
#[cfg(target_os = "linux")]
pub(super) const DEVICES: [&str; 4] = ["/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"];

/// Some of them will not exist.
pub(super) fn paths(job: Job) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = PROGRAMS_AND_LIBRARIES.map(PathBuf::from).into();
    if job == Job::Fetch {
        paths.extend(FOR_FETCHING.map(PathBuf::from));
    }
    paths
}

/// If `program` is a script, the executables that it names by their absolute paths. A user's own tool is often a wrapper.
pub(super) fn wrapped_by(program: &Path) -> Vec<PathBuf> {
    const MAX_SCRIPT_BYTES: u64 = 64 << 10;
    let is_small = program.metadata().is_ok_and(|facts| facts.len() <= MAX_SCRIPT_BYTES);
    let text = if is_small { fs::read_to_string(program).unwrap_or_default() } else { String::new() };
    let words = text.strip_prefix("#!").unwrap_or_default().split(|c: char| c.is_whitespace() || "\"'".contains(c));
    let is_executable = |path: &PathBuf| path.metadata().is_ok_and(|it| it.is_file() && it.mode() & 0o111 != 0);
    words.filter(|word| word.starts_with('/')).map(PathBuf::from).filter(is_executable).collect()
}
