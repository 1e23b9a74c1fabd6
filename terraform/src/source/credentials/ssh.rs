//! Lets ssh sign in with the user's keys, while no confined program can read them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::{env, fs};

use applyrace_programs::{Scratch, Supervised, on_path};
use nix::unistd::{User, geteuid};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

use super::DownloadCredentials;
use crate::process;

const SOCKET_VARIABLE: &str = "SSH_AUTH_SOCK";
const USUAL_KEYS: [&str; 3] = ["id_ed25519", "id_ecdsa", "id_rsa"];

/// An agent of our own. It ends when this is dropped.
pub(super) struct Agent {
    _process: Supervised,
    _folder: Scratch,
}

pub(super) async fn add(credentials: &mut DownloadCredentials) {
    // ssh takes the home folder from the user's account, which in a container is often not `HOME`.
    let of_the_account = User::from_uid(geteuid()).ok().flatten().map(|user| user.dir);
    let mut keys = Vec::new();
    for home in BTreeSet::from_iter(of_the_account.into_iter().chain(dirs::home_dir())) {
        keys.extend(key_files(&home));
        credentials.readable.extend(["known_hosts", "config"].map(|name| home.join(".ssh").join(name)));
    }
    // With `IdentitiesOnly`, ssh picks the agent's key by its public half.
    credentials.readable.extend(keys.iter().map(|key| key.with_added_extension("pub")));
    // The user's shared connections are out of reach.
    credentials.set("GIT_SSH_COMMAND", "ssh -o ControlPath=none");

    let mut socket = env::var_os(SOCKET_VARIABLE).map(PathBuf::from).filter(|socket| socket.is_absolute());
    let has_keys = match &socket {
        Some(socket) => ssh_add(socket, &["-l".into()]).await,
        None => false,
    };
    if !has_keys
        && !keys.is_empty()
        && let Some((agent, own)) = start_agent().await
    {
        ssh_add(&own, &keys).await;
        (credentials.agent, socket) = (Some(agent), Some(own));
    }
    if let Some(socket) = socket {
        credentials.environment.push((SOCKET_VARIABLE.into(), socket.clone().into()));
        credentials.readable.push(socket);
    }
}

/// The usual ones, and those that the user's configuration names.
fn key_files(home: &Path) -> Vec<PathBuf> {
    let mut keys: Vec<PathBuf> = USUAL_KEYS.map(|name| home.join(".ssh").join(name)).into();
    for line in fs::read_to_string(home.join(".ssh/config")).unwrap_or_default().lines() {
        if let Some((keyword, file)) = line.trim().split_once([' ', '\t', '='])
            && keyword.eq_ignore_ascii_case("IdentityFile")
        {
            keys.push(home.join(file.trim_matches([' ', '\t', '=', '"']).trim_start_matches("~/")));
        }
    }
    keys.retain(|key| key.is_file());
    keys
}

async fn start_agent() -> Option<(Agent, PathBuf)> {
    let folder = Scratch::for_sockets().ok()?;
    let (socket, mut command) = (folder.path().join("agent"), Command::new(on_path("ssh-agent")?));
    command.args(["-D", "-a"]).arg(&socket).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut agent = Supervised::spawn(command).ok()?;
    // It prints its socket's path once it listens.
    let mut output = BufReader::new(agent.child().stdout.as_mut()?);
    tokio::time::timeout(process::LOCAL_DEADLINE, output.read_line(&mut String::new())).await.ok()?.ok()?;
    Some((Agent { _process: agent, _folder: folder }, socket))
}

/// Whether it succeeds. It asks for no passphrase, so a key that has one is left out.
async fn ssh_add(socket: &Path, arguments: &[PathBuf]) -> bool {
    let Some(mut command) = on_path("ssh-add").map(Command::new) else { return false };
    command
        .args(arguments)
        .env(SOCKET_VARIABLE, socket)
        .env("SSH_ASKPASS", "false")
        .env("SSH_ASKPASS_REQUIRE", "force");
    process::run(command, process::LOCAL_DEADLINE).await.is_ok_and(|output| output.status.success())
}
