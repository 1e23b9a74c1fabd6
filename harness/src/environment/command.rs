//! Runs a command from a scenario file, with a kubeconfig that leads to the gate.

use applyrace_engine::api::{ReadBehaviour, StatusUse};
use applyrace_engine::error::Result;
use applyrace_engine::history::{Attempt, Failure, HIDDEN};
use applyrace_kubernetes::operations::CommandRunner;
use applyrace_kubernetes::task::Task;
use applyrace_scenarios::format::TokenSource;
use applyrace_terraform::process::isolate;
use async_trait::async_trait;

use super::{CredentialSource, ProgramEnvironment, TokenSupply};
use crate::runner::{Launch, Pace, cannot};

#[async_trait(?Send)]
impl CommandRunner for ProgramEnvironment {
    async fn run(&self, task: &mut Task, words: &[String]) -> Attempt {
        run(task, self, words, Pace::Scheduled).await
    }

    fn reset(&self) -> Result<()> {
        self.restore_files()
    }
}

fn read_behaviour(words: &[String]) -> ReadBehaviour {
    let is_helm = words.first().is_some_and(|name| name == "helm");
    let waits = is_helm && words.iter().any(|word| ["--wait", "--atomic"].contains(&word.as_str()));
    let status = if waits { StatusUse::Awaited } else { StatusUse::Observed };
    ReadBehaviour { status, writes_in_batches: is_helm, ..ReadBehaviour::of_any_command() }
}

pub(crate) async fn run(task: &mut Task, environment: &ProgramEnvironment, words: &[String], pace: Pace) -> Attempt {
    let Some((name, arguments)) = words.split_first() else { return Ok(()) };
    // A home of its own, so that no cache carries over to another command or trial.
    let home = tempfile::tempdir_in(environment.scratch.path()).map_err(cannot("make a home folder"))?;
    let identity = task.strategy.spec.identities.get(&task.identity);
    let is_exec = identity.is_some_and(|identity| identity.token == TokenSource::Exec);
    let credentials = CredentialSource::new(
        if is_exec { TokenSupply::Exec } else { TokenSupply::Fixed },
        home.path().join("credential.json"),
    );
    let kubeconfig = home.path().join("kubeconfig");
    std::fs::write(&kubeconfig, credentials.kubeconfig(&environment.gate_url, &environment.listener))
        .map_err(cannot("write a kubeconfig"))?;
    // helm warns of a kubeconfig that others can read, though the folder is private.
    std::fs::set_permissions(&kubeconfig, std::os::unix::fs::PermissionsExt::from_mode(0o600))
        .map_err(cannot("write a kubeconfig"))?;

    let mut command = environment.command(name);
    isolate(&mut command, home.path());
    command.args(arguments).env("KUBECONFIG", kubeconfig).current_dir(environment.enter_working_folder());
    let launch = Launch { command, pace, behaviour: read_behaviour(words), relay: None, apply: None };
    let exited = environment.run(task, launch, &credentials, None).await?;
    if exited.status.success() {
        return Ok(());
    }
    let said = exited.stderr.replace(credentials.secret(), HIDDEN).replace(&*home.path().to_string_lossy(), "~");
    let last_lines: Vec<&str> = said.lines().rev().filter(|line| !line.trim().is_empty()).take(3).collect();
    let message = last_lines.into_iter().rev().collect::<Vec<_>>().join(" ");
    match exited.status.code() {
        Some(_) if message.starts_with("bwrap: ") => {
            Err(Failure::harness_error(format!("{name} could not be confined: {message}")))
        }
        Some(_) if !message.is_empty() => Err(Failure::GaveUp(environment.scrub(&message))),
        Some(_) => Err(Failure::GaveUp(exited.status.to_string())),
        None => Err(Failure::harness_error(format!("{name} was ended from outside ({})", exited.status))),
    }
}
