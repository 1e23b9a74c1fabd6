//! Running a child to its end.

use std::{
    io,
    path::PathBuf,
    process::{Output, Stdio},
    time::Duration,
};

use applyrace_programs::{Supervised, program_of};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt},
    process::Command,
    time::timeout,
};

use super::Error;

pub(crate) const LOCAL_DEADLINE: Duration = Duration::from_secs(2 * 60);
pub(super) const DOWNLOAD_DEADLINE: Duration = Duration::from_secs(15 * 60);

pub(crate) async fn run(command: Command, deadline: Duration) -> Result<Output, Error> {
    run_with_input(command, &[], deadline).await
}

/// Runs a command that no scheduler controls, with all its output.
pub async fn run_to_end(command: Command) -> Result<Output, Error> {
    run(command, DOWNLOAD_DEADLINE).await
}

pub(crate) async fn run_with_input(mut command: Command, input: &[u8], deadline: Duration) -> Result<Output, Error> {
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
        .map_err(|cause| Error::Run { program, cause })
}

async fn read_all(pipe: Option<impl AsyncRead + Unpin>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(mut pipe) = pipe {
        pipe.read_to_end(&mut bytes).await?;
    }
    Ok(bytes)
}
