//! Whether every thread of a process tree is asleep. A lull in requests proves nothing on a busy
//! machine, where a thread may be waiting for a core.

use std::fs;

/// `None` where the system does not tell.
pub(super) fn are_asleep(roots: impl IntoIterator<Item = u32>) -> Option<bool> {
    fs::metadata("/proc/thread-self/children").ok()?;
    Some(roots.into_iter().all(|root| sweep(root).unwrap_or(false)))
}

/// `None` if a thread came or went meanwhile, which is a sign of life.
fn sweep(root: u32) -> Option<bool> {
    let mut processes = vec![root.to_string()];
    while let Some(process) = processes.pop() {
        for thread in fs::read_dir(format!("/proc/{process}/task")).ok()? {
            let path = thread.ok()?.path();
            let stat = fs::read(path.join("stat")).ok()?;
            // The state follows the name, which is in brackets and may hold anything.
            let state = stat.get(stat.iter().rposition(|&byte| byte == b')')? + 2)?;
            if !matches!(state, b'S' | b'Z' | b'I') {
                return Some(false);
            }
            processes.extend(fs::read_to_string(path.join("children")).ok()?.split_whitespace().map(str::to_owned));
        }
    }
    Some(true)
}
