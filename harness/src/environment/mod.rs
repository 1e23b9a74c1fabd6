//! What a strategy's real programs need: the listener, their binaries, and folders to work in.

mod aws_adapter;
pub(crate) mod command;
mod credential;
mod sign_in;

use std::cell::{Cell, OnceCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use applyrace_aws::AwsListener;
use applyrace_aws::sts::Principal;
use applyrace_engine::api::Passthrough;
use applyrace_engine::error::{Error as EngineError, io};
use applyrace_engine::gate::listener::Listener;
use applyrace_engine::history::Attempt;
use applyrace_kubernetes::task::Task;
use applyrace_programs::{Confinement, GateNetwork, Job, Program, Programs, Protection, Scratch};
use applyrace_scenarios::{Strategy, may_read};
use tokio::process::Command;

pub(crate) use self::aws_adapter::{AwsAdapter, Signers};
pub(crate) use self::credential::{CredentialSource, TokenSupply, data_source_program};
use self::sign_in::TaskSignIn;
use crate::error::Result;
use crate::runner::{self, Exited, Launch, ProgramContext};

/// The programs that a scenario may run without `--allow-exec`.
pub(crate) const PINNED_COMMANDS: [(&str, Program); 2] = [("helm", Program::Helm), ("kubectl", Program::Kubectl)];

pub(crate) struct ProgramEnvironment {
    pub(crate) listener: Listener,
    /// If they use AWS.
    pub(crate) aws: OnceCell<AwsListener>,
    pub(crate) scratch: Scratch,
    /// Where the scenario's commands reach the gate.
    pub(crate) gate_url: String,
    confinement: Confinement,
    binaries: HashMap<String, PathBuf>,
    /// The strategy has the files that commands start with.
    strategy: Strategy,
    /// Whether the working folder is as it was laid out.
    is_fresh: Cell<bool>,
}

impl ProgramEnvironment {
    pub(crate) async fn open(
        strategy: &Strategy,
        allows_commands: bool,
        api: Box<dyn Passthrough>,
        programs: &Programs,
    ) -> Result<Self> {
        applyrace_programs::allow_many_open_files();
        let (listener, scratch) = (Listener::open(api)?, Scratch::new("programs")?);
        let mut binaries = HashMap::new();
        for (name, program) in PINNED_COMMANDS {
            if strategy.spec.commands().any(|words| words.first().is_some_and(|first| first == name)) {
                binaries.insert(name.to_owned(), programs.path(program).await?);
            }
        }
        // A namespace takes time to make, and the tool has one of its own.
        let protection = match strategy.spec.commands().next() {
            Some(_) => programs.protection_for(allows_commands).await,
            None => Protection::None { why: "the scenario has no commands".to_owned() },
        };
        let network = GateNetwork::open(&protection).await.map_err(io("open the sandbox's network"))?;
        let socket = network.listen(0).map_err(io("listen in the sandbox"))?;
        let gate_url = format!("https://{}", socket.local_addr().map_err(io("listen in the sandbox"))?);
        listener.accept_on(&socket)?;
        let confinement = Confinement::new(protection).on(Arc::new(network));
        let confinement = confinement.reading(programs.readable()).writing([scratch.path()]);
        let (aws, is_fresh) = Default::default();
        let environment =
            Self { listener, aws, scratch, gate_url, confinement, binaries, strategy: strategy.clone(), is_fresh };
        environment.restore_files()?;
        Ok(environment)
    }

    /// Runs a program as `task`. A tool's providers get their tokens for EKS through `adapter`.
    pub(crate) async fn run(
        &self,
        task: &mut Task,
        launch: Launch<'_>,
        credentials: &CredentialSource,
        adapter: Option<&AwsAdapter>,
    ) -> Attempt<Exited> {
        let (aws_applier, pace) = (self.aws_principal(), launch.pace);
        let sign_in = &TaskSignIn { task: task.clone(), pace, credentials, aws_applier, adapter };
        let (world, is_alone) = (task.strategy.surroundings.world, task.strategy.spec.all_actors().count() == 1);
        runner::run(
            launch,
            ProgramContext { context: &mut task.context, listener: &self.listener, sign_in, world, is_alone },
        )
        .await
    }

    /// What the gate's certificate is signed by.
    pub(crate) fn ca_pem(&self) -> &str {
        &self.listener.ca_pem
    }

    /// Who its programs call AWS as, if they do.
    pub(crate) fn aws_principal(&self) -> Option<Principal> {
        self.aws.get().map(|aws_listener| aws_listener.applier.clone())
    }

    /// One of the scenario's programs, in the sandbox.
    pub(crate) fn command(&self, name: &str) -> Command {
        self.confinement.command(self.binaries.get(name).map_or(Path::new(name), PathBuf::as_path), Job::Client)
    }

    fn working_folder(&self) -> PathBuf {
        self.scratch.path().join("work")
    }

    /// The folder for a command to run in, and perhaps to change.
    pub(crate) fn enter_working_folder(&self) -> PathBuf {
        self.is_fresh.set(false);
        self.working_folder()
    }

    /// Without what differs from run to run.
    pub(crate) fn scrub(&self, text: &str) -> String {
        text.replace(&self.gate_url, "https://gate").replace(&*self.working_folder().to_string_lossy(), ".")
    }

    /// Puts back the commands' files.
    pub(crate) fn restore_files(&self) -> Result<(), EngineError> {
        if self.is_fresh.get() {
            return Ok(());
        }
        let work = self.working_folder();
        let lay_out = || {
            if work.exists() {
                std::fs::remove_dir_all(&work)?;
            }
            std::fs::create_dir(&work)?;
            self.strategy.folder.iter().try_for_each(|folder| copy(folder, &work))?;
            self.strategy.spec.files.iter().try_for_each(|(name, text)| write(&work.join(name), text.as_bytes()))
        };
        lay_out().map_err(io("lay out the commands' files"))?;
        self.is_fresh.set(true);
        Ok(())
    }
}

fn write(path: &Path, content: &[u8]) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    std::fs::write(path, content)
}

fn copy(from: &Path, to: &Path) -> std::io::Result<()> {
    // It is copied again for every trial.
    const MAX_BYTES: u64 = 64 << 20;
    let mut bytes = 0;
    let is_wanted =
        |entry: &walkdir::DirEntry| entry.file_name() != ".git" && (entry.path_is_symlink() || may_read(entry.path()));
    for entry in walkdir::WalkDir::new(from).follow_links(true).into_iter().filter_entry(is_wanted) {
        let entry = entry?;
        if entry.path_is_symlink() && !may_read(entry.path()) {
            return Err(std::io::Error::other(format!("{} leads out of the repository", entry.path().display())));
        }
        let copy = to.join(entry.path().strip_prefix(from).unwrap_or(entry.path()));
        bytes += entry.metadata()?.len();
        if bytes > MAX_BYTES {
            return Err(std::io::Error::other(format!("{} is over the limit of 64 MiB", from.display())));
        } else if entry.file_type().is_dir() {
            std::fs::create_dir_all(copy)?;
        } else if entry.file_type().is_file() {
            std::fs::copy(entry.path(), copy)?;
        }
    }
    Ok(())
}
