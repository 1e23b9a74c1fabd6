//! The sandbox where user namespaces are allowed. A program gets a file system that holds only what it may see, and
//! sees no process but its own.

use std::fs::{self, File};
use std::io::{Seek, Write};
use std::os::fd::AsRawFd;
use std::path::Path;
use std::process::Command;

use rustix::fs::{MemfdFlags, memfd_create};

use super::helper::HelperResult;
use super::system::DEVICES;
use super::{Job, Policy, seccomp};

/// The files hold its seccomp filters, and must stay open until it runs.
pub(super) fn command(bwrap: &Path, policy: &Policy, program: &Path) -> HelperResult<(Command, Vec<File>)> {
    let mut command = Command::new(bwrap);
    // It stays in our process group. When that is killed, the namespace's first process takes all the others along.
    command.args(["--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--cap-drop", "ALL"]);
    if policy.network_holder.is_none() && policy.job != Job::Fetch {
        command.arg("--unshare-net");
    }
    for path in &policy.readable {
        match fs::read_link(path) {
            // `/bin` is often a link to `/usr/bin`, and a link costs less than a mount.
            Ok(target) if path.parent() == Some(Path::new("/")) && target.starts_with("usr") => {
                command.arg("--symlink").args([&target, path])
            }
            _ if is_in_view_already(path, policy) => continue,
            _ => command.arg("--ro-bind-try").args([path, path]),
        };
    }
    for path in &policy.writable {
        command.arg("--bind").args([path, path]);
    }
    for device in DEVICES {
        command.args(["--dev-bind", device, device]);
    }
    // The loader finds a program's own libraries by this link. There is nothing else in `/proc`.
    command.arg("--symlink").arg(program).args(["/proc/self/exe", "--remount-ro", "/"]);
    command.arg("--chdir").arg(std::env::current_dir()?);

    let mut files = Vec::new();
    for filter in seccomp::filters(policy)? {
        let mut file = File::from(memfd_create("seccomp", MemfdFlags::empty())?);
        let bytes = filter.iter().map(|it| [&it.code.to_ne_bytes()[..], &[it.jt, it.jf], &it.k.to_ne_bytes()].concat());
        file.write_all(&bytes.flatten().collect::<Vec<u8>>())?;
        file.rewind()?;
        command.arg("--add-seccomp-fd").arg(file.as_raw_fd().to_string());
        files.push(file);
    }
    command.arg("--").arg(program);
    Ok((command, files))
}

/// Nothing can be mounted on a link, which is what such a path may be.
fn is_in_view_already(path: &Path, policy: &Policy) -> bool {
    policy.readable.iter().chain(&policy.writable).any(|other| other != path && path.starts_with(other))
}
