//! What this executable does when it is started as a helper: it holds a network namespace, or it shuts itself in and
//! becomes another program.
//!
//! Only a process with one thread may change its user namespace, so neither can be done in the process that races.

use std::convert::Infallible;
use std::error::Error;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, IoSlice, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use nix::sched::{CloneFlags, setns, unshare};
use rustix::net::{self, AddressFamily, SendAncillaryBuffer, SendAncillaryMessage, SendFlags, SocketType};
use rustix::process::{Signal, getgid, getpid, getuid, kill_process};

use super::{CONFINE, HOLD_NETWORK, Policy, Protection, bubblewrap, landlock, network};

pub(super) type HelperResult<T> = Result<T, Box<dyn Error>>;

/// It runs before `main`, so that any program that links applyrace can be its own helper, a user's test binary too.
/// musl gives no arguments that early, so they are read from `/proc`.
#[ctor::ctor(unsafe)]
fn take_over_if_a_helper() {
    let line = fs::read("/proc/self/cmdline").unwrap_or_default();
    let words = line.strip_suffix(&[0]).unwrap_or(&line).split(|byte| *byte == 0).map(OsStr::from_bytes);
    match &words.collect::<Vec<_>>()[..] {
        [_, mode] if *mode == HOLD_NETWORK => drop(hold_network()),
        [_, mode, policy, program, arguments @ ..] if *mode == CONFINE => {
            let Err(cause) = confine(policy, Path::new(program), arguments);
            let _ = writeln!(io::stderr(), "{cause}");
        }
        _ => return,
    }
    // An exit code could be taken for the program's own, and so for a failure of the change.
    let _ = kill_process(getpid(), Signal::KILL);
    std::process::abort();
}

fn confine(policy: &OsStr, program: &Path, arguments: &[&OsStr]) -> HelperResult<Infallible> {
    let policy: Policy = serde_json::from_slice(policy.as_bytes())
        .map_err(|_| "the sandbox takes only paths in UTF-8; rename the folder, or set TMPDIR to another")?;
    if let Some(holder) = policy.network_holder {
        for (name, kind) in [("user", CloneFlags::CLONE_NEWUSER), ("net", CloneFlags::CLONE_NEWNET)] {
            setns(File::open(format!("/proc/{holder}/ns/{name}"))?, kind)?;
        }
    }
    let cause = match &policy.protection {
        Protection::Bubblewrap(bwrap) => {
            let (mut command, _filters) = bubblewrap::command(bwrap, &policy, program)?;
            command.args(arguments).exec()
        }
        Protection::Landlock { .. } => {
            landlock::restrict_this_process(&policy)?;
            Command::new(program).args(arguments).exec()
        }
        Protection::None { .. } => Command::new(program).args(arguments).exec(),
    };
    Err(format!("cannot run {}: {cause}", program.display()).into())
}

/// Standard input is a Unix socket. The namespace is held until that closes.
fn hold_network() -> io::Result<()> {
    let mut channel = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let (made, mut port) = (make_namespace().map_err(|cause| cause.to_string()), [0; 2]);
    loop {
        channel.read_exact(&mut port)?;
        match made.clone().and_then(|()| network::bind(u16::from_be_bytes(port)).map_err(|cause| cause.to_string())) {
            Ok(listener) => {
                let (descriptors, mut space) = ([listener.as_fd()], [MaybeUninit::uninit(); 256]);
                let mut control = SendAncillaryBuffer::new(&mut space);
                control.push(SendAncillaryMessage::ScmRights(&descriptors));
                net::sendmsg(&channel, &[IoSlice::new(b".")], &mut control, SendFlags::empty())?;
            }
            Err(why) => channel.write_all(why.as_bytes())?,
        }
    }
}

fn make_namespace() -> io::Result<()> {
    let (user, group) = (getuid().as_raw(), getgid().as_raw());
    unshare(CloneFlags::CLONE_NEWUSER | CloneFlags::CLONE_NEWNET)?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
    bring_loopback_up()
}

/// What `ip link set lo up` sends: an `nlmsghdr` and an `ifinfomsg`, as in rtnetlink(7).
fn bring_loopback_up() -> io::Result<()> {
    const LOOPBACK_INDEX: i32 = 1;
    const MESSAGE_BYTES: u32 = 32;
    let (flags, up) = ((libc::NLM_F_REQUEST | libc::NLM_F_ACK) as u16, libc::IFF_UP.to_ne_bytes());
    let header = [&MESSAGE_BYTES.to_ne_bytes()[..], &libc::RTM_NEWLINK.to_ne_bytes(), &flags.to_ne_bytes(), &[0; 8]];
    let link = [&[0; 4][..], &LOOPBACK_INDEX.to_ne_bytes(), &up, &up];
    let mut socket = File::from(net::socket(AddressFamily::NETLINK, SocketType::RAW, None)?);
    socket.write_all(&[header.concat(), link.concat()].concat())?;
    // The answer is a header of 16 bytes, and then the negated error number.
    let mut answer = [0; 20];
    socket.read_exact(&mut answer)?;
    match i32::from_ne_bytes([answer[16], answer[17], answer[18], answer[19]]) {
        0 => Ok(()),
        error => Err(io::Error::from_raw_os_error(-error)),
    }
}
