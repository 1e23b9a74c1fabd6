//! Which run a container belongs to, and the removal of those whose run was killed.

use std::{collections::HashMap, os::unix::fs::MetadataExt, path::Path};

use super::engine::ContainerEngine;
use applyrace_programs::{Scratch, Watchdog};

use crate::Error;

/// The path of a scratch folder that the run keeps locked.
const FOLDER_LABEL: &str = "applyrace.owner";
/// The device and inode of that folder's parent. Runs that share an engine may each have a `/tmp`
/// of their own, and must not take a folder they cannot see for one that is gone.
const ROOT_LABEL: &str = "applyrace.owner-root";

/// The context is fixed because testcontainers ignores contexts, and so must this.
const REMOVE: &str = r#"[ -n "$DOCKER_HOST" ] || export DOCKER_CONTEXT=default
exec docker rm --force --volumes "$1""#;

/// This run's claim on one container.
pub(super) struct Owner {
    /// Removes the container right after SIGKILL, where there is a `docker` command.
    _watchdog: Watchdog,
    folder: Scratch,
}

impl Owner {
    pub(super) fn new() -> Result<Self, Error> {
        let folder = Scratch::new("k3s")?;
        let watchdog = Watchdog::spawn(REMOVE, &[&container_name(&folder)])
            .map_err(|cause| Error::Spawn { path: "/bin/sh".into(), cause })?;
        Ok(Self { _watchdog: watchdog, folder })
    }

    pub(super) fn container_name(&self) -> String {
        container_name(&self.folder)
    }

    pub(super) fn labels(&self) -> [(&'static str, String); 2] {
        let folder = self.folder.path();
        // No sweep will match a path that a label cannot hold, which is the safe side to err on.
        let root = folder.to_str().and_then(|_| root_identity(folder));
        [(FOLDER_LABEL, folder.display().to_string()), (ROOT_LABEL, root.unwrap_or_default())]
    }
}

/// Removes the containers whose run has certainly ended.
pub(super) async fn sweep(engine: &ContainerEngine) {
    for container in engine.labelled(FOLDER_LABEL).await {
        if let (Some(id), Some(labels)) = (container.id, container.labels)
            && is_orphan(&labels)
        {
            engine.remove(&id).await;
        }
    }
}

fn is_orphan(labels: &HashMap<String, String>) -> bool {
    let (Some(folder), Some(root)) = (labels.get(FOLDER_LABEL), labels.get(ROOT_LABEL)) else {
        return false;
    };
    let folder = Path::new(folder);
    root_identity(folder).as_ref() == Some(root) && Scratch::is_abandoned(folder)
}

fn container_name(folder: &Scratch) -> String {
    folder.path().file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn root_identity(folder: &Path) -> Option<String> {
    let root = folder.parent()?.metadata().ok()?;
    Some(format!("{}:{}", root.dev(), root.ino()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_container_whose_run_has_certainly_ended_is_an_orphan() {
        let owner = Owner::new().unwrap();
        let mut labels = HashMap::from(owner.labels().map(|(key, value)| (key.to_owned(), value)));
        assert!(!is_orphan(&labels));

        drop(owner);
        assert!(is_orphan(&labels));

        labels.insert(ROOT_LABEL.into(), "the /tmp of another container".into());
        assert!(!is_orphan(&labels));
    }
}
