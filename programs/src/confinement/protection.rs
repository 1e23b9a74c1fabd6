//! Finds out which sandbox this machine has, by trying each.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Confinement, GateNetwork, Job};
use crate::Programs;

const TRIAL_DEADLINE: Duration = Duration::from_secs(60);

/// What keeps a program in its sandbox.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Protection {
    /// Namespaces of its own, which the bubblewrap at this path sets up.
    Bubblewrap(PathBuf),
    /// Landlock and seccomp, which need no namespace.
    Landlock {
        /// Why bubblewrap is not used.
        instead: String,
    },
    /// Nothing does.
    None {
        /// Why that is so.
        why: String,
    },
}

impl Protection {
    /// Whether programs are confined at all.
    pub fn is_enforced(&self) -> bool {
        !matches!(self, Self::None { .. })
    }

    /// Landlock cannot tell one Unix socket from another, so there a program may connect to none.
    pub fn closes_unix_sockets(&self) -> bool {
        matches!(self, Self::Landlock { .. })
    }

    /// The best that works here.
    pub(crate) async fn find(programs: &Programs) -> Self {
        if !cfg!(target_os = "linux") {
            return Self::None { why: "only Linux has bubblewrap or Landlock".to_owned() };
        }
        let instead = match bubblewrap(programs).await {
            Ok(protection) => return protection,
            Err(why) => why,
        };
        let landlock = Self::Landlock { instead: instead.clone() };
        match try_out(Confinement::new(landlock.clone())).await {
            Ok(()) => landlock,
            Err(why) => Self::None { why: format!("{instead}, and {why}") },
        }
    }
}

async fn bubblewrap(programs: &Programs) -> Result<Protection, String> {
    let network =
        GateNetwork::namespace().await.map_err(|cause| format!("user namespaces are not allowed ({cause})"))?;
    let path = programs.bundles().bubblewrap().await.map_err(|error| format!("bubblewrap cannot be had ({error})"))?;
    let protection = Protection::Bubblewrap(path);
    let tried = try_out(Confinement::new(protection.clone()).on(Arc::new(network))).await;
    tried.map(|()| protection).map_err(|why| format!("bubblewrap does not work here ({why})"))
}

async fn try_out(confinement: Confinement) -> Result<(), String> {
    let mut command = confinement.command(Path::new("/bin/sh"), Job::Client);
    command.args(["-c", ":"]).env_clear().current_dir("/").stdin(Stdio::null()).kill_on_drop(true);
    match tokio::time::timeout(TRIAL_DEADLINE, command.output()).await {
        Ok(Ok(output)) if output.status.success() => Ok(()),
        Ok(Ok(output)) if output.stderr.is_empty() => Err(format!("a trial ended with {}", output.status)),
        Ok(Ok(output)) => Err(String::from_utf8_lossy(&output.stderr).trim().to_owned()),
        Ok(Err(cause)) => Err(format!("a trial did not start: {cause}")),
        Err(_) => Err("a trial did not end".to_owned()),
    }
}
