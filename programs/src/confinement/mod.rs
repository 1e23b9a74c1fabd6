//! A network namespace with nothing but loopback. A program in it can reach only the listeners that it was made with.
//!
//! The system calls are made by the pinned Python, as between fork and exec Rust could make them only in unsafe code.

use std::io::{self, IoSliceMut};
use std::mem::MaybeUninit;
use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};
use tokio::process::Command;

use crate::Supervised;

const START_DEADLINE: Duration = Duration::from_secs(60);
/// No variable and no installed package has a say.
const BARE: [&str; 3] = ["-I", "-S", "-c"];

/// The namespace lasts as long as this does.
#[derive(Debug)]
pub struct Confinement {
    entrance: Entrance,
    _holder: (Supervised, UnixStream),
}

/// Starts programs in a [`Confinement`].
#[derive(Clone, Debug)]
pub struct Entrance {
    python: PathBuf,
    holder: u32,
}

impl Confinement {
    /// With a listener on each of these ports of its loopback. The error says why the system gives none.
    pub async fn open<const N: usize>(python: &Path, ports: [u16; N]) -> io::Result<(Self, [TcpListener; N])> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(START_DEADLINE))?;
        let mut command = Command::new(python);
        command.env_clear().args(BARE).arg(include_str!("hold.py")).args(ports.map(|port| port.to_string()));
        command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(Stdio::null());
        let holder = Supervised::spawn(command)?;
        let (listeners, ours) = tokio::task::spawn_blocking(|| (receive(&ours), ours)).await?;
        let entrance = Entrance { python: python.into(), holder: holder.id().unwrap_or_default() };
        Ok((Self { entrance, _holder: (holder, ours) }, listeners?))
    }

    /// The way in.
    pub fn entrance(&self) -> &Entrance {
        &self.entrance
    }
}

impl Entrance {
    /// `program`, with no arguments yet. It does not start if it cannot be confined.
    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(&self.python);
        command.args(BARE).arg(include_str!("enter.py")).arg(self.holder.to_string()).arg(program);
        command
    }
}

fn receive<const N: usize>(socket: &UnixStream) -> io::Result<[TcpListener; N]> {
    let (mut words, mut space) = ([0; 256], [MaybeUninit::uninit(); 256]);
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let received = recvmsg(socket, &mut [IoSliceMut::new(&mut words)], &mut control, RecvFlags::empty())?;
    let mut listeners = Vec::new();
    for message in control.drain() {
        if let RecvAncillaryMessage::ScmRights(descriptors) = message {
            // A copy is closed in a child process, which the received one is not.
            listeners = descriptors.map(|it| TcpListener::from(it).try_clone()).collect::<io::Result<_>>()?;
        }
    }
    listeners.try_into().map_err(|_| match &words[..received.bytes] {
        [] => io::Error::other("the process that makes it has ended"),
        why => io::Error::other(String::from_utf8_lossy(why).into_owned()),
    })
}
