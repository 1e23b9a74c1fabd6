//! A child process, and what it prints.

use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use applyrace_programs::Supervised;
use futures::FutureExt;
use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader, Split};
use tokio::process::Command;

/// The most that is kept of each output stream. A plan of many thousands of resources fits.
const MAX_OUTPUT_BYTES: usize = 256 << 20;
const LAST_OUTPUT_DEADLINE: Duration = Duration::from_secs(5);

pub(crate) struct Exited {
    pub(crate) status: ExitStatus,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
    /// What a provider said, if one panicked.
    pub(crate) panic: Option<String>,
    /// The resources that failed though the emulator had refused them nothing.
    pub(crate) unexplained: Vec<String>,
    /// The resources that failed as they broke a rule of the real system's.
    pub(crate) against_rules: Vec<String>,
}

struct OutputStream {
    lines: Option<Split<BufReader<Box<dyn AsyncRead + Unpin>>>>,
    text: Vec<u8>,
}

impl OutputStream {
    fn new(pipe: Option<impl AsyncRead + Unpin + 'static>) -> Self {
        Self {
            lines: pipe.map(|pipe| BufReader::new(Box::new(pipe) as Box<dyn AsyncRead + Unpin>).split(b'\n')),
            text: Vec::new(),
        }
    }

    /// The next line, or `None` once, at the end. After that it never returns.
    async fn line(&mut self) -> Option<Vec<u8>> {
        let Some(lines) = &mut self.lines else { return std::future::pending().await };
        let line = lines.next_segment().await.ok().flatten();
        match &line {
            Some(line) if self.text.len() < MAX_OUTPUT_BYTES => self.text.extend(line.iter().chain(b"\n")),
            Some(_) => {}
            None => self.lines = None,
        }
        line
    }

    async fn finish(mut self) -> String {
        while self.lines.is_some() && tokio::time::timeout(LAST_OUTPUT_DEADLINE, self.line()).await.is_ok() {}
        String::from_utf8_lossy(&self.text).into_owned()
    }
}

pub(super) struct ChildProcess {
    child: Supervised,
    stdout: OutputStream,
    stderr: OutputStream,
}

impl ChildProcess {
    pub(super) fn spawn(mut command: Command) -> std::io::Result<Self> {
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = Supervised::spawn(command)?;
        Ok(Self {
            stdout: OutputStream::new(child.child().stdout.take()),
            stderr: OutputStream::new(child.child().stderr.take()),
            child,
        })
    }

    pub(super) fn id(&self) -> u32 {
        self.child.id().unwrap_or_default()
    }

    pub(super) fn status(&mut self) -> Option<ExitStatus> {
        self.child.status()
    }

    /// Waits for output or the end. Only a line of standard output is returned.
    pub(super) async fn line(&mut self) -> Option<Vec<u8>> {
        tokio::select! {
            biased;
            line = self.stdout.line() => line,
            _ = self.stderr.line() => None,
            _ = self.child.child().wait() => None,
        }
    }

    /// The lines of standard output that are there already.
    pub(super) fn lines(&mut self) -> impl Iterator<Item = Vec<u8>> {
        std::iter::from_fn(|| tokio::task::unconstrained(self.stdout.line()).now_or_never().flatten())
    }

    pub(super) async fn finish(self, status: ExitStatus) -> Exited {
        // What it left behind would keep the pipes open.
        drop(self.child);
        let (stdout, stderr) = (self.stdout.finish().await, self.stderr.finish().await);
        Exited { status, stdout, stderr, panic: None, unexplained: Vec::new(), against_rules: Vec::new() }
    }
}
