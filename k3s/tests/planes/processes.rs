//! What `/proc` says about the processes that a test started.

use std::{fs, path::Path};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::entries;

#[derive(Clone, Debug, PartialEq)]
pub struct Process {
    id: u32,
    parent: u32,
    pub name: String,
    /// Tells it from a later process with the same id.
    started: String,
}

impl Process {
    /// `None` also for a zombie, which some containers' first process never reaps.
    fn read(id: u32) -> Option<Self> {
        let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
        let (name, fields) = stat.split_once('(')?.1.rsplit_once(") ")?;
        let fields: Vec<_> = fields.split(' ').collect();
        (fields[0] != "Z").then(|| Self {
            id,
            parent: fields[1].parse().unwrap(),
            name: name.into(),
            started: fields[19].into(),
        })
    }

    pub fn is_alive(&self) -> bool {
        Self::read(self.id).is_some_and(|now| now.started == self.started)
    }

    pub fn kill(&self) {
        kill_process(Pid::from_raw(self.id.try_into().unwrap()).unwrap(), Signal::KILL).unwrap();
    }

    pub fn file(&self, name: &str) -> String {
        fs::read_to_string(format!("/proc/{}/{name}", self.id)).unwrap()
    }

    pub fn flag(&self, name: &str) -> String {
        let prefix = format!("--{name}=");
        self.file("cmdline").split('\0').find_map(|argument| argument.strip_prefix(&prefix)).unwrap().into()
    }

    /// The addresses of its listening TCP sockets as the kernel prints them: hex `address:port`.
    pub fn listeners(&self) -> Vec<String> {
        let descriptors = entries(Path::new(&format!("/proc/{}/fd", self.id)));
        let open: Vec<_> = descriptors.iter().filter_map(|link| fs::read_link(link).ok()).collect();
        // The second table is absent where IPv6 is off.
        let tables = self.file("net/tcp") + &fs::read_to_string("/proc/net/tcp6").unwrap_or_default();
        let rows = tables.lines().map(|row| row.split_whitespace().collect::<Vec<_>>());
        rows.filter(|row| row[3] == "0A" && open.contains(&format!("socket:[{}]", row[9]).into()))
            .map(|row| row[1].into())
            .collect()
    }
}

pub fn descendants(ancestor: u32) -> Vec<Process> {
    let ids = entries(Path::new("/proc")).into_iter().filter_map(|path| path.file_name()?.to_str()?.parse().ok());
    let children = ids.filter_map(Process::read).filter(|process| process.parent == ancestor);
    children.flat_map(|child| descendants(child.id).into_iter().chain([child])).collect()
}

pub fn mine() -> Vec<Process> {
    descendants(std::process::id())
}

pub fn named(processes: &[Process], name: &str) -> Option<Process> {
    processes.iter().find(|process| process.name == name).cloned()
}
