//! One server process of the local control plane, and its log.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    process::Stdio,
    sync::{Mutex, PoisonError},
};

use tokio::process::Command;

use applyrace_programs::{Program, Scratch, Supervised};

use crate::{Error, error::with_log};

const LOG_TAIL_BYTES: u64 = 256 * 1024;
/// kube-apiserver 1.34 logs this every second or so over etcd 3.4. It concerns only a size estimate
/// for priority and fairness, and would crowd out the lines that matter.
const LOG_NOISE: &str = "\"Error getting keys\"";

/// A trial sends one request at a time, so more threads mostly hand work to each other, on cores that the tool and the
/// other workers want. Collecting less often costs about 100 MB.
fn go_settings() -> [(&'static str, String); 2] {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    [("GOMAXPROCS", cores.div_ceil(2).to_string()), ("GOGC", "300".to_owned())]
}

pub(crate) struct ServerProcess {
    program: Program,
    process: Mutex<Supervised>,
    log: PathBuf,
}

impl ServerProcess {
    /// Runs `executable` in `folder` with nothing of the environment. Each setting is `name=value`.
    pub(crate) fn spawn(
        program: Program,
        executable: &Path,
        settings: &[String],
        folder: &Scratch,
    ) -> Result<Self, Error> {
        let log = folder.path().join(format!("{}.log", program.name()));
        let stdout = File::create(&log).map_err(|cause| folder.error(cause))?;
        let stderr = stdout.try_clone().map_err(|cause| folder.error(cause))?;
        let mut command = Command::new(executable);
        command
            .args(settings.iter().map(|setting| format!("--{setting}")))
            .env_clear()
            .envs(go_settings())
            .current_dir(folder.path())
            .stdin(Stdio::null())
            .stdout(stdout)
            .stderr(stderr);
        let process = Supervised::spawn(command).map_err(|cause| Error::Spawn { path: executable.into(), cause })?;
        Ok(Self { program, process: Mutex::new(process), log })
    }

    pub(crate) fn death(&self) -> Option<String> {
        let mut process = self.process.lock().unwrap_or_else(PoisonError::into_inner);
        let status = process.child().try_wait().ok()??;
        Some(self.with_log(&format!("{} ended with {status}", self.program.name())))
    }

    pub(crate) fn with_log(&self, what: &str) -> String {
        with_log(what, &self.log_tail().unwrap_or_default())
    }

    fn log_tail(&self) -> io::Result<String> {
        let mut file = File::open(&self.log)?;
        let start = file.metadata()?.len().saturating_sub(LOG_TAIL_BYTES);
        file.seek(SeekFrom::Start(start))?;
        let mut tail = Vec::new();
        file.take(LOG_TAIL_BYTES).read_to_end(&mut tail)?;
        let tail = String::from_utf8_lossy(&tail);
        Ok(tail.split_inclusive('\n').filter(|line| !line.contains(LOG_NOISE)).collect())
    }
}
