//! A clean-up that runs even if this process is killed with SIGKILL.

use std::{
    io,
    os::unix::process::CommandExt,
    process::{Child, Command, Stdio},
};

use rustix::process::{Pid, Signal, kill_process_group};

/// A shell that leads a new process group and waits on a pipe from this process. The kernel closes
/// the pipe however this process ends, and the shell then runs its script.
///
/// Dropping it kills the whole group, and the script does not run.
#[derive(Debug)]
pub struct Watchdog {
    shell: Child,
}

impl Watchdog {
    /// Arranges for `script` to run, with `arguments` as `$1` and so on.
    pub fn spawn(script: &str, arguments: &[&str]) -> io::Result<Self> {
        let shell = Command::new("/bin/sh")
            .arg("-c")
            // A polite signal to the group must not take away its guard.
            .arg(format!("trap '' HUP INT QUIT TERM; read -r _; {script}"))
            .arg("applyrace-watchdog")
            .args(arguments)
            .current_dir("/")
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Self { shell })
    }

    /// The group's id. It cannot be reused while `self` lives, since the shell is not yet reaped.
    pub(crate) fn group(&self) -> Pid {
        Pid::from_child(&self.shell)
    }

    pub(crate) fn kill_group(&self) {
        // This fails only if nobody is left to kill.
        let _ = kill_process_group(self.group(), Signal::KILL);
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        self.kill_group();
        let _ = self.shell.wait();
    }
}
