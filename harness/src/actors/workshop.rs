//! What a strategy's real programs need: the door, their binaries, and folders to work in.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use applyrace_k3s::{Program, Programs, Scratch};
use applyrace_scenarios::Strategy;
use applyrace_scenarios::format::TokenSource;
use applyrace_terraform::sandbox::{Connection, Folder, Sandbox};

use super::program::{Seat, Supply};
use super::terraform::Terraform;
use crate::error::{Result, io};
use crate::gate::door::Door;
use crate::server::Link;
use crate::subject::{Driver, Subject};

/// The programs that a scenario may run without `--allow-exec`.
pub(crate) const PINNED_COMMANDS: [(&str, Program); 2] = [("helm", Program::Helm), ("kubectl", Program::Kubectl)];

pub(crate) struct Workshop {
    pub(super) door: Door,
    pub(super) scratch: Scratch,
    pub(super) binaries: HashMap<String, PathBuf>,
    pub(crate) terraform: Option<Terraform>,
}

impl Workshop {
    pub(crate) async fn open(subject: &Subject, link: &Link, programs: &Programs) -> Result<Self> {
        let (door, scratch) = (Door::open(link.clone()).await?, Scratch::new("programs")?);
        let mut binaries = HashMap::new();
        for (name, program) in PINNED_COMMANDS {
            if subject.strategy.plan.commands().any(|words| words.first().is_some_and(|first| first == name)) {
                binaries.insert(name.to_owned(), programs.path(program).await?);
            }
        }
        let mut workshop = Self { door, scratch, binaries, terraform: None };
        workshop.terraform = workshop.terraform_for(subject, programs).await?;
        workshop.reset(&subject.strategy)?;
        Ok(workshop)
    }

    async fn terraform_for(&self, subject: &Subject, programs: &Programs) -> Result<Option<Terraform>> {
        let Some(change) = subject.change_to_apply() else { return Ok(None) };
        let plan = &subject.strategy.plan;
        let identity = plan.actors.values().next().and_then(|actor| plan.identities.get(actor.identity.as_ref()?));
        let source = identity.map(|identity| identity.token).unwrap_or_default();
        let supply = match source {
            TokenSource::Exec => Supply::Exec,
            _ if matches!(subject.driver, Driver::Twin(_))
                && plan.twin.as_ref().is_some_and(|twin| twin.token_from_data_source) =>
            {
                Supply::DataSource
            }
            _ => Supply::Fixed,
        };
        let seat = Seat::new(supply, self.scratch.path());
        let connection =
            Connection { host: self.door.url.clone(), ca_pem: self.door.ca_pem.clone(), auth: seat.for_terraform() };
        // One copy serves for both sides of a destroy.
        let before = Some(&change.before).filter(|before| **before != Folder::Files(Default::default()));
        let folders: Vec<Folder> =
            before.filter(|before| **before != change.after).into_iter().chain([&change.after]).cloned().collect();
        let (sandbox, mut copies) =
            Sandbox::prepare(change.tool, programs, &connection, &folders, &change.inputs).await?;
        let Some(after) = copies.pop() else { return Ok(None) };
        let flags = [(change.destroy, "-destroy"), (source == TokenSource::State, "-refresh=false")];
        Ok(Some(Terraform {
            before: before.map(|_| copies.pop().unwrap_or_else(|| after.clone())),
            plan_flags: flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| flag).collect(),
            names: change.names.clone(),
            memory: Default::default(),
            sandbox,
            after,
            seat,
        }))
    }

    pub(super) fn working_folder(&self) -> PathBuf {
        self.scratch.path().join("work")
    }

    /// Without what differs from run to run.
    pub(crate) fn scrub(&self, text: &str) -> String {
        text.replace(&self.door.url, "https://gate").replace(&*self.working_folder().to_string_lossy(), ".")
    }

    /// Puts back the files, as the server's journal does the objects.
    pub(crate) fn reset(&self, strategy: &Strategy) -> Result<()> {
        if let Some(terraform) = &self.terraform {
            terraform.reset().map_err(io("restore the state file"))?;
        }
        let work = self.working_folder();
        let lay_out = || {
            if work.exists() {
                std::fs::remove_dir_all(&work)?;
            }
            std::fs::create_dir(&work)?;
            strategy.folder.iter().try_for_each(|folder| copy(folder, &work))?;
            strategy.plan.files.iter().try_for_each(|(name, text)| write(&work.join(name), text.as_bytes()))
        };
        lay_out().map_err(io("lay out the commands' files"))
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
    for entry in
        walkdir::WalkDir::new(from).follow_links(true).into_iter().filter_entry(|entry| entry.file_name() != ".git")
    {
        let entry = entry?;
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
