//! Which of a tool's commands is at the other end of a connection. All of them share one token.

use std::fs;

/// A process that the tool has started for a provisioner.
#[derive(Clone, Debug)]
pub(super) struct CommandProcess {
    pub(super) id: u32,
    /// Its command line.
    pub(super) words: Vec<String>,
}

/// The child of `tool` under which the loopback connection from `port` is held. `None` if it has no such child, as
/// for a request of a provider, and where the system does not tell.
pub(super) fn command_at(tool: u32, port: u16) -> Option<CommandProcess> {
    let (table, local) = (fs::read_to_string(format!("/proc/{tool}/net/tcp")).ok()?, format!(":{port:04X}"));
    let rows = table.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    let own = rows.filter(|row| row.get(1).is_some_and(|address| address.ends_with(&local)));
    let sockets: Vec<String> = own.filter_map(|row| Some(format!("socket:[{}]", row.get(9)?))).collect();
    let id = children(tool).into_iter().find(|&child| holds(child, &sockets))?;
    let line = fs::read(format!("/proc/{id}/cmdline")).ok()?;
    let words: Vec<String> = String::from_utf8_lossy(&line).split_terminator('\0').map(str::to_owned).collect();
    (!words.is_empty()).then_some(CommandProcess { id, words })
}

fn entries(folder: String) -> impl Iterator<Item = std::path::PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn children(process: u32) -> Vec<u32> {
    let lists =
        entries(format!("/proc/{process}/task")).filter_map(|thread| fs::read_to_string(thread.join("children")).ok());
    lists.collect::<String>().split_whitespace().filter_map(|id| id.parse().ok()).collect()
}

/// Whether it or a descendant has one of these open.
fn holds(process: u32, sockets: &[String]) -> bool {
    let mut open = entries(format!("/proc/{process}/fd")).filter_map(|file| fs::read_link(file).ok());
    open.any(|file| sockets.iter().any(|socket| file.as_os_str() == socket.as_str()))
        || children(process).into_iter().any(|child| holds(child, sockets))
}
