//! The processes of one provider. A process has one configuration, so each distinct configuration gets its own.

use std::collections::{BTreeSet, VecDeque};
use std::sync::{Arc, Mutex};

use applyrace_terraform::sandbox::{InstalledProvider, WorkingCopy};
use bytes::Bytes;
use tonic::Status;

use super::process::Process;
use super::wire::Protocol;
use super::{Shared, lock, schema};
use crate::error::{Error, Result};

/// A configuration that holds a token or a time is new in every apply. The oldest that no connection uses is ended.
const MAX_IDLE_PROCESSES: usize = 8;

/// The call that configures a provider.
#[derive(Clone, PartialEq)]
pub(super) struct Settings {
    pub(super) path: String,
    pub(super) message: Bytes,
}

#[derive(Clone)]
pub(super) struct Configured {
    pub(super) settings: Settings,
    pub(super) process: Arc<Process>,
    pub(super) answer: Bytes,
}

pub(super) struct Pool {
    pub(super) provider: InstalledProvider,
    pub(super) protocol: Protocol,
    pub(super) schema: Bytes,
    pub(super) shared: Arc<Shared>,
    copy: WorkingCopy,
    /// One that has not been configured yet.
    spare: Mutex<Option<Arc<Process>>>,
    /// The last used comes last.
    configured: Mutex<VecDeque<Configured>>,
    /// Held while a process is started or configured, so that two connections do not both do it.
    starting: tokio::sync::Mutex<()>,
}

/// With its whole schema. Some providers route no call until they have been asked for that.
async fn start(copy: &WorkingCopy, provider: &InstalledProvider) -> Result<(Arc<Process>, Bytes), Status> {
    let process = Process::start(copy, &provider.executable).await?;
    let schema = process.call(process.protocol.schema_path(), Bytes::new()).await?;
    Ok((Arc::new(process), schema))
}

impl Pool {
    pub(super) async fn open(
        copy: &WorkingCopy,
        provider: InstalledProvider,
        types: &BTreeSet<String>,
        shared: Arc<Shared>,
    ) -> Result<Self> {
        let (process, whole) = start(copy, &provider).await.map_err(|cause| {
            let name = provider.address.rsplit('/').next().unwrap_or_default();
            Error::Program(format!(
                "the provider {name} does not start: {}; with --no-relay, the tool starts it",
                cause.message()
            ))
        })?;
        let (protocol, schema, (configured, starting)) =
            (process.protocol, schema::only(types, &whole), Default::default());
        Ok(Self {
            provider,
            protocol,
            schema,
            shared,
            copy: copy.clone(),
            spare: Some(process).into(),
            configured,
            starting,
        })
    }

    fn all(&self) -> Vec<Arc<Process>> {
        let mut all: Vec<_> = lock(&self.configured).iter().map(|it| it.process.clone()).collect();
        all.extend(lock(&self.spare).clone());
        all.retain(|process| process.is_running());
        all
    }

    pub(super) fn processes(&self) -> Vec<u32> {
        self.all().iter().map(|process| process.id).collect()
    }

    /// For a call that needs no configuration.
    pub(super) async fn any(&self) -> Result<Arc<Process>, Status> {
        let _alone = self.starting.lock().await;
        if let Some(process) = self.all().pop() {
            return Ok(process);
        }
        let (process, _) = start(&self.copy, &self.provider).await?;
        Ok(lock(&self.spare).insert(process).clone())
    }

    pub(super) async fn configured(&self, settings: Settings) -> Result<Configured, Status> {
        let _alone = self.starting.lock().await;
        let known = {
            let mut all = lock(&self.configured);
            all.retain(|it| it.process.is_running());
            all.iter().position(|it| it.settings == settings).and_then(|position| all.remove(position))
        };
        let configured = match known {
            Some(known) => known,
            None => {
                let spare = lock(&self.spare).take().filter(|spare| spare.is_running());
                let process = match spare {
                    Some(spare) => spare,
                    None => start(&self.copy, &self.provider).await?.0,
                };
                Configured { answer: process.call(&settings.path, settings.message.clone()).await?, settings, process }
            }
        };
        let mut all = lock(&self.configured);
        let is_idle = |it: &Configured| Arc::strong_count(&it.process) == 1;
        if all.iter().filter(|it| is_idle(it)).count() >= MAX_IDLE_PROCESSES {
            all.iter().position(is_idle).and_then(|oldest| all.remove(oldest));
        }
        all.push_back(configured.clone());
        Ok(configured)
    }

    pub(super) fn end_configured(&self) {
        lock(&self.configured).drain(..).for_each(|it| it.process.end());
    }
}
