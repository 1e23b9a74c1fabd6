//! Running a test in a process of its own, and waiting with a deadline.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Stdio,
    time::{Duration, Instant},
};

use applyrace_programs::Supervised;
use tokio::{process::Command, time::timeout};

pub const DEADLINE: Duration = Duration::from_secs(180);
const ROLE: &str = "APPLYRACE_TEST_ROLE";

/// What a copy of the test binary was started to do.
#[derive(Clone, Copy, Debug)]
pub enum Role {
    /// Run the test's body, with no other test's processes, folders or variables around.
    Alone,
    /// Own something until killed.
    Victim,
}

impl Role {
    pub fn is_mine(self) -> bool {
        env::var(ROLE).is_ok_and(|role| role == format!("{self:?}"))
    }

    /// Runs the current test again in this role.
    fn command(self, variables: &[(&str, &str)]) -> Command {
        let mut command = Command::new(env::current_exe().unwrap());
        command
            .args(["--exact", std::thread::current().name().unwrap(), "--include-ignored", "--nocapture"])
            .env(ROLE, format!("{self:?}"))
            .envs(variables.iter().copied());
        command
    }
}

/// Runs `body` in a new process with an empty `TMPDIR`, which it must leave empty.
pub async fn alone(variables: &[(&str, &str)], body: impl Future<Output = ()>) {
    if Role::Alone.is_mine() {
        return timeout(DEADLINE, body).await.unwrap();
    }
    let temp = tempfile::tempdir().unwrap();
    let mut command = Role::Alone.command(variables);
    let output = command.env("TMPDIR", temp.path()).kill_on_drop(true).output();
    let output = timeout(2 * DEADLINE, output).await.unwrap().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    assert!(stdout.contains("1 passed"), "{stdout}\n{stderr}");
    assert_eq!(entries(temp.path()), [] as [PathBuf; 0]);
}

/// A copy of the current test that has called [`await_death`].
pub struct Victim(Supervised);

impl Victim {
    pub async fn spawn(variables: &[(&str, &str)]) -> Self {
        let signals = tempfile::tempdir().unwrap();
        let ready = signals.path().join("ready");
        let mut command = Role::Victim.command(variables);
        command.env("APPLYRACE_TEST_READY", &ready).stdout(Stdio::null());
        let mut process = Supervised::spawn(command).unwrap();
        until("the victim is ready", || {
            assert_eq!(process.child().try_wait().unwrap(), None);
            ready.exists()
        })
        .await;
        Self(process)
    }

    pub fn id(&self) -> u32 {
        self.0.id().unwrap()
    }

    /// SIGKILL, to that one process only.
    pub async fn kill(&mut self) {
        self.0.child().kill().await.unwrap();
    }
}

pub async fn await_death() {
    fs::write(env::var_os("APPLYRACE_TEST_READY").unwrap(), "").unwrap();
    tokio::time::sleep(DEADLINE).await;
    panic!("nobody killed the victim");
}

pub async fn until(what: &str, mut holds: impl FnMut() -> bool) {
    eventually(what, async || holds().then_some(())).await;
}

pub async fn eventually<T>(what: &str, mut probe: impl AsyncFnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + DEADLINE / 3;
    loop {
        if let Some(found) = probe().await {
            return found;
        }
        assert!(Instant::now() < deadline, "timed out waiting until {what}");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

pub fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[track_caller]
pub fn assert_mentions(message: impl ToString, parts: &[&str]) {
    let message = message.to_string();
    for part in parts {
        assert!(message.contains(part), "no {part:?} in: {message}");
    }
}
