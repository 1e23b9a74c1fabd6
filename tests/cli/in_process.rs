//! Judges changes one after another on one control plane, which saves starting one for each.

use applyrace_harness::{Harness, Judgement, Options, Progress, Replayed, TerraformChange, TestCase};
use applyrace_k3s::ClusterChoice;
use applyrace_model::Tool;
use applyrace_programs::Programs;
use applyrace_reports::Row;
use tokio::runtime::{Builder, Runtime};

use crate::common::Folder;

pub struct Judge {
    pub options: Options,
    /// Adjusts each change before it is judged.
    pub edit: fn(&mut TerraformChange),
    /// All that the last one reported on the way.
    pub progress: Vec<Progress>,
    harness: Harness,
    runtime: Runtime,
}

impl Judge {
    pub fn start() -> Self {
        Self::start_with(&Programs::new().pinned_only())
    }

    pub fn start_with(programs: &Programs) -> Self {
        let runtime = Builder::new_current_thread().enable_all().build().unwrap();
        let harness = Harness::new(&ClusterChoice::Local, programs);
        Self { options: Options::default(), edit: |_| {}, progress: Vec::new(), harness, runtime }
    }

    /// As `change --after after`, with `--before before` and `--setup setup.yaml` if the folder has those.
    pub fn judge(&mut self, folder: &Folder) -> (TestCase, Judgement) {
        // The folder is not the working directory, so it has to be a repository for the two sides to share its files.
        std::fs::create_dir_all(folder.path(".git")).unwrap();
        self.runtime.block_on(async {
            let dir = async |name| applyrace_terraform::source::Folder::Dir(folder.path(name)).pinned().await.unwrap();
            let setup_file = Some(folder.path("setup.yaml")).filter(|file| file.exists());
            let mut change = TerraformChange { setup_file, ..TerraformChange::new(Tool::Tofu, dir("after").await) };
            if folder.path("before").exists() {
                change.before = dir("before").await;
            }
            (self.edit)(&mut change);
            self.progress.clear();
            let (test_case, note) = (TestCase::change(change).unwrap(), &mut |progress| self.progress.push(progress));
            let judgement = self.harness.judge(&test_case, &self.options, note, Box::pin(std::future::pending())).await;
            (test_case, judgement)
        })
    }

    #[track_caller]
    pub fn change(&mut self, folder: &Folder) -> Row {
        let (_, judgement) = self.judge(folder);
        assert!(judgement.error.is_none(), "{}", judgement.error.unwrap());
        judgement.row
    }

    /// Asserts the verdict, that the row has these words, and that its schedule, if any, ends as saved.
    #[track_caller]
    pub fn expect(&mut self, folder: &Folder, verdict: &str, words: &[&str]) -> Row {
        let (test_case, Judgement { row, schedule, error, .. }) = self.judge(folder);
        assert!(error.is_none(), "{}", error.unwrap());
        let json = serde_json::to_string_pretty(&row).unwrap();
        assert_eq!(row.verdict.to_string(), verdict, "{json}");
        for word in words.iter() {
            assert!(json.contains(word), "no {word:?} in {json}");
        }
        match schedule.map(|schedule| self.runtime.block_on(self.harness.replay(&test_case, &schedule)).unwrap()) {
            Some(Replayed::Followed { is_same, saved, now, .. }) => assert!(is_same, "then {saved}, and now {now}"),
            Some(Replayed::Diverged(why)) => panic!("{why}"),
            None => {}
        }
        row
    }

    /// Saves the plan that was raced last as `plan.json` and `plan.dot`.
    pub fn save_plan(&self, folder: &Folder) {
        let [plan, graph] = self.runtime.block_on(self.harness.last_plan()).unwrap().unwrap();
        folder.write("plan.json", plan);
        folder.write("plan.dot", graph);
    }
}
