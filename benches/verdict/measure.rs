//! The time of whole commands, and the memory of all their processes together.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

const SAMPLING_PAUSE: Duration = Duration::from_millis(50);

/// A command, with the exit code that shows that it has done its work.
#[derive(Clone)]
pub struct Run {
    words: Vec<OsString>,
    dir: PathBuf,
    states: PathBuf,
    exit: i32,
}

impl Run {
    pub fn of(command: &Command, dir: &Path, exit: i32) -> Self {
        let words = [command.get_program()].into_iter().chain(command.get_args()).map(OsString::from).collect();
        Self { words, dir: dir.to_owned(), states: "/dev/null".into(), exit }
    }

    /// It keeps no earlier state, so that each run does all of its work.
    pub fn applyrace(dir: &Path, words: &[&str], exit: i32) -> Self {
        Self::of(&Command::new(env!("CARGO_BIN_EXE_applyrace")), dir, exit).with(words).with(&["--seed", "1"])
    }

    pub fn with(mut self, words: &[&str]) -> Self {
        self.words.extend(words.iter().map(OsString::from));
        self
    }

    pub fn keeping_states_in(self, states: &Path) -> Self {
        Self { states: states.to_owned(), ..self }
    }

    fn start(&self) -> Child {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).current_dir(&self.dir).env("APPLYRACE_STATE_CACHE", &self.states);
        command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    }

    fn finish(&self, mut child: Child) {
        assert_eq!(child.wait().unwrap().code(), Some(self.exit), "{:?}", self.words);
    }
}

/// How long the runs take, one after another.
pub fn seconds(runs: &[Run]) -> f64 {
    let start = Instant::now();
    for run in runs {
        run.finish(run.start());
    }
    start.elapsed().as_secs_f64()
}

/// The sum of the proportional set sizes of a process and its descendants, which counts a shared page once.
fn kilobytes(process: &str) -> u64 {
    let read = |path: &Path| fs::read_to_string(path).unwrap_or_default();
    let folder = Path::new("/proc").join(process);
    let rollup = read(&folder.join("smaps_rollup"));
    let own = rollup.lines().find_map(|line| line.strip_prefix("Pss:")?.split_whitespace().next()?.parse().ok());
    let mut sum = own.unwrap_or(0);
    for thread in fs::read_dir(folder.join("task")).into_iter().flatten().flatten() {
        sum += read(&thread.path().join("children")).split_whitespace().map(kilobytes).sum::<u64>();
    }
    sum
}

/// Sampling takes a good part of a core, so these runs are not timed.
pub fn peak_megabytes(runs: &[Run]) -> u64 {
    let mut peak = 0;
    for run in runs {
        let mut child = run.start();
        while child.try_wait().unwrap().is_none() {
            peak = peak.max(kilobytes(&child.id().to_string()));
            std::thread::sleep(SAMPLING_PAUSE);
        }
        run.finish(child);
    }
    peak * 1024 / 1_000_000
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// Prints one row. The run that measures the memory comes first, and fills the caches of programs and schemas.
pub fn compare(title: &str, turns: usize, measured: &[Run], other: &[Run]) {
    let megabytes = peak_megabytes(measured);
    let (ours, theirs) = (0..turns).map(|_| (seconds(measured), seconds(other))).unzip();
    let (ours, theirs) = (median(ours), median(theirs));
    println!("{title}: {:.2} times, {ours:.1} s against {theirs:.1} s; {megabytes} MB", ours / theirs);
}
