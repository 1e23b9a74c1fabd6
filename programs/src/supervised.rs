//! Child processes that cannot outlive this one.

use std::{
    io,
    os::unix::process::ExitStatusExt,
    process::ExitStatus,
    time::{Duration, Instant},
};

use tokio::process::{Child, Command};

use crate::{confinement::is_confined, watchdog::Watchdog};

/// Only a process stuck in the kernel takes this long to obey SIGKILL.
const EXIT_DEADLINE: Duration = Duration::from_secs(5);

/// A child in a process group of its own. The whole group, grandchildren too, is killed when this
/// value is dropped and when this process dies, even by SIGKILL.
///
/// The group's id is not the child's: a watchdog leads the group, so that the child is never
/// unguarded. A descendant that moves to another group escapes.
#[derive(Debug)]
pub struct Supervised {
    child: Child,
    watchdog: Watchdog,
    is_confined: bool,
}

impl Supervised {
    /// Starts `command`. Must be called inside a Tokio runtime.
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        let watchdog = Watchdog::spawn("kill -s KILL 0", &[])?;
        let child = command.process_group(watchdog.group().as_raw_nonzero().get()).spawn()?;
        Ok(Self { child, watchdog, is_confined: is_confined(command.as_std()) })
    }

    /// The child, for its pipes and its exit status.
    pub fn child(&mut self) -> &mut Child {
        &mut self.child
    }

    /// How the child has ended, if it has. bubblewrap reports a death by a signal as an exit with 128 and its number, and
    /// that is undone here, as a program that was killed says nothing about a change.
    pub fn status(&mut self) -> Option<ExitStatus> {
        let status = self.child.try_wait().ok().flatten()?;
        match status.code() {
            Some(code @ 129..=192) if self.is_confined => Some(ExitStatus::from_raw(code - 128)),
            _ => Some(status),
        }
    }

    /// The child's process id, until it has been waited for.
    pub fn id(&self) -> Option<u32> {
        self.child.id()
    }
}

impl Drop for Supervised {
    fn drop(&mut self) {
        self.watchdog.kill_group();
        // In case it has left the group.
        let _ = self.child.start_kill();
        // The caller removes the child's folder next, so it must have stopped writing there.
        let deadline = Instant::now() + EXIT_DEADLINE;
        while matches!(self.child.try_wait(), Ok(None)) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

/// The first line that a program prints when it is given `flag`.
pub async fn version_of(program: &std::path::Path, flag: &str) -> io::Result<String> {
    const DEADLINE: Duration = Duration::from_secs(30);
    let mut command = Command::new(program);
    command.arg(flag).env("CHECKPOINT_DISABLE", "1").stdin(std::process::Stdio::null()).kill_on_drop(true);
    let output = tokio::time::timeout(DEADLINE, command.output()).await??;
    if !output.status.success() {
        return Err(io::Error::other(format!("it ended with {}", output.status)));
    }
    Ok(String::from_utf8_lossy(&output.stdout).lines().next().unwrap_or_default().to_owned())
}
