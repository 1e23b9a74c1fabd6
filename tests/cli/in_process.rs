//! Judges changes one after another on one control plane, which saves starting one for each.

use applyrace_harness::{Change, Harness, Options, Subject};
use applyrace_k3s::ClusterChoice;
use applyrace_programs::Programs;
use applyrace_reports::Row;
use applyrace_terraform::sandbox::{self, Tool};
use tokio::runtime::{Builder, Runtime};

use crate::common::Folder;

pub struct Judge {
    harness: Harness,
    runtime: Runtime,
}

impl Judge {
    pub fn start() -> Self {
        let runtime = Builder::new_current_thread().enable_all().build().unwrap();
        let harness = runtime.block_on(Harness::start(&ClusterChoice::Local, &Programs::new())).unwrap();
        Self { harness, runtime }
    }

    /// As `change --before before --after after`, with `--setup setup.yaml` if the folder has one.
    pub fn change(&mut self, folder: &Folder) -> Row {
        self.runtime.block_on(async {
            let dir = async |name| sandbox::Folder::Dir(folder.path(name)).pinned().await.unwrap();
            let setup_file = Some(folder.path("setup.yaml")).filter(|file| file.exists());
            let change =
                Change { before: dir("before").await, setup_file, ..Change::new(Tool::Tofu, dir("after").await) };
            let (subject, options) = (Subject::change(change).unwrap(), Options::default());
            let judgement = self.harness.judge(&subject, &options, &mut |_| {}, std::future::pending()).await;
            assert!(judgement.error.is_none(), "{}", judgement.error.unwrap());
            judgement.row
        })
    }
}
