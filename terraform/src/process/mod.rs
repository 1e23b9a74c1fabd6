//! Runs a child process to its end, within a deadline and with a controlled environment.

pub(crate) mod environment;

use std::io;
use std::path::PathBuf;
use std::process::{Output, Stdio};
use std::time::Duration;

use applyrace_programs::{Supervised, program_of};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;
use tokio::time::timeout;

pub use self::environment::isolate;
use crate::error::FolderError;

pub(crate) const LOCAL_DEADLINE: Duration = Duration::from_secs(2 * 60);
pub(crate) const DOWNLOAD_DEADLINE: Duration = Duration::from_secs(15 * 60);

pub(crate) async fn run(command: Command, deadline: Duration) -> Result<Output, FolderError> {
    run_with_input(command, &[], deadline).await
}

/// Runs a command that no scheduler controls, with all its output.
pub async fn run_to_end(command: Command) -> Result<Output, FolderError> {
    run(command, DOWNLOAD_DEADLINE).await
}

pub(crate) async fn run_with_input(
    mut command: Command,
    input: &[u8],
    deadline: Duration,
) -> Result<Output, FolderError> {
    let program = PathBuf::from(program_of(&command));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let finished = async {
        let mut supervised = Supervised::spawn(command)?;
        let child = supervised.child();
        let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let feed = async {
            if let Some(mut stdin) = stdin {
                // A child that stops reading says why in its exit status.
                let _ = stdin.write_all(input).await;
            }
            Ok(())
        };
        let ((), stdout, stderr, status) = tokio::try_join!(feed, read_all(stdout), read_all(stderr), child.wait())?;
        Ok(Output { status: supervised.status().unwrap_or(status), stdout, stderr })
    };
    timeout(deadline, finished)
        .await
        .unwrap_or_else(|_| Err(io::Error::other(format!("it did not end within {} s", deadline.as_secs()))))
        .map_err(|cause| FolderError::Run { program, cause })
}

async fn read_all(pipe: Option<impl AsyncRead + Unpin>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(mut pipe) = pipe {
        pipe.read_to_end(&mut bytes).await?;
    }
    Ok(bytes)
}
