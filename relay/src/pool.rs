//! The processes of one provider. A process has one configuration, so each distinct configuration gets its own.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use bytes::Bytes;
use tokio::process::Command;
use tonic::Status;

use crate::fields::identities::BESIDE_SCHEMA;
use crate::process::ProviderProcess;
use crate::schema::{Schema, cache};
use crate::waiters::Waiters;
use crate::{CallActivity, Method, Provider, ProviderReply, ProviderRequest, digest, lock, wire};

/// A configuration that holds a token or a time is new in every apply. The oldest that no connection uses is ended.
const MAX_IDLE_PROCESSES: usize = 8;
/// For the same reason, the answers that are remembered need a limit.
const MAX_VALIDATIONS: usize = 50_000;

/// Starts one provider as the tool would.
pub struct Launcher {
    /// Its binary.
    pub executable: PathBuf,
    /// Whether the sleeps of its waiters are cut short.
    pub shortens_waiters: bool,
    /// The command that runs that binary.
    pub command: Box<dyn Fn() -> Command + Send + Sync>,
}

#[derive(Clone)]
struct Configured {
    /// The call that configured it.
    settings: ProviderRequest,
    process: Arc<ProviderProcess>,
    answer: Bytes,
}

/// They stay running from one command to the next. None is started before a call needs it.
pub struct Pool {
    schema: Arc<Schema>,
    launcher: Launcher,
    waiters: Arc<Waiters>,
    activity: Arc<CallActivity>,
    /// One that has not been configured yet.
    spare: Mutex<Option<Arc<ProviderProcess>>>,
    /// The last used comes last.
    configured: Mutex<VecDeque<Configured>>,
    /// The answers to the calls that validate, by a digest of the call and the settings. Each plan makes one for every
    /// block of the root, and the aws provider checks all of its schemas in the one for its own block.
    validations: Mutex<HashMap<u64, Bytes>>,
    /// Held while a process is started or configured, so that two connections do not both do it.
    starting: tokio::sync::Mutex<()>,
}

impl Pool {
    /// The tool is shown only the schemas of `types`. The whole schema is kept in `cache`, if there is one.
    pub async fn open(
        launcher: Launcher,
        types: &BTreeSet<String>,
        cache: Option<&Path>,
        activity: Arc<CallActivity>,
    ) -> Result<Arc<Self>, Status> {
        let entry = cache::CachedSchema::of(&launcher.executable, cache).await?;
        let waiters =
            if launcher.shortens_waiters { entry.waiters(&launcher.executable).await? } else { Waiters::default() };
        let waiters = Arc::new(waiters);
        let (mut spare, (configured, validations, starting)) = (None, Default::default());
        let (protocol, whole) = match entry.read() {
            Some(saved) => saved,
            None => {
                let process = spare.insert(Arc::new(ProviderProcess::start(&launcher, &waiters).await?));
                let whole =
                    wire::with_field(&process.schema().await?, BESIDE_SCHEMA, &process.identity_schemas().await);
                entry.write(process.protocol, &whole);
                (process.protocol, whole)
            }
        };
        let schema = Arc::new(Schema::read(protocol, &whole, types, entry.binary));
        Ok(Arc::new(Self {
            schema,
            launcher,
            waiters,
            activity,
            spare: spare.into(),
            configured,
            validations,
            starting,
        }))
    }

    /// A pool of the same binary, whose processes `launcher` starts.
    pub fn beside(&self, launcher: Launcher) -> Arc<Self> {
        let (schema, waiters, activity) = (self.schema.clone(), self.waiters.clone(), self.activity.clone());
        let (spare, configured, validations, starting) = Default::default();
        Arc::new(Self { schema, launcher, waiters, activity, spare, configured, validations, starting })
    }

    /// Starts a process ahead of the first call. If that fails, the call finds out why.
    pub async fn warm_up(&self) {
        self.any().await.ok();
    }

    /// The schemas of the types in use.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// What answers one of the tool's connections.
    pub fn connect(self: &Arc<Self>) -> Box<dyn Provider> {
        Box::new(PoolConnection {
            pool: self.clone(),
            configured: Mutex::default(),
            restarts: self.activity.restarts(),
        })
    }

    /// The ids of those that are running.
    pub fn processes(&self) -> Vec<u32> {
        self.all().iter().map(|process| process.id).collect()
    }

    /// Ends those that have been configured, with all that they remember and all that they are doing.
    pub fn end_configured(&self) {
        for it in lock(&self.configured).drain(..) {
            it.process.end();
        }
    }

    fn all(&self) -> Vec<Arc<ProviderProcess>> {
        let mut all: Vec<_> = lock(&self.configured).iter().map(|it| it.process.clone()).collect();
        all.extend(lock(&self.spare).clone());
        all.retain(|process| process.is_running());
        all
    }

    async fn start(&self) -> Result<Arc<ProviderProcess>, Status> {
        let _busy = self.activity.busy();
        let process = ProviderProcess::start(&self.launcher, &self.waiters).await?;
        // Some providers route no call until they have been asked for their schema.
        if !self.schema.is_optional {
            process.schema().await?;
        }
        Ok(Arc::new(process))
    }

    /// For a call that needs no configuration.
    async fn any(&self) -> Result<Arc<ProviderProcess>, Status> {
        let _alone = self.starting.lock().await;
        if let Some(process) = self.all().pop() {
            return Ok(process);
        }
        let process = self.start().await?;
        Ok(lock(&self.spare).insert(process).clone())
    }

    async fn configured(&self, settings: ProviderRequest) -> Result<Configured, Status> {
        let _alone = self.starting.lock().await;
        let known = {
            let mut all = lock(&self.configured);
            all.retain(|it| it.process.is_running());
            all.iter().position(|it| it.settings.request == settings.request).and_then(|position| all.remove(position))
        };
        let configured = match known {
            Some(known) => known,
            None => {
                let spare = lock(&self.spare).take().filter(|spare| spare.is_running());
                let process = match spare {
                    Some(spare) => spare,
                    None => self.start().await?,
                };
                Configured { answer: process.ask(settings.clone()).await?, settings, process }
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
}

struct PoolConnection {
    pool: Arc<Pool>,
    configured: Mutex<Option<Configured>>,
    restarts: u64,
}

impl PoolConnection {
    async fn configure(&self, settings: ProviderRequest) -> Result<Configured, Status> {
        let _busy = self.pool.activity.busy();
        let configured = self.pool.configured(settings).await?;
        Ok(lock(&self.configured).insert(configured).clone())
    }

    async fn validate(&self, call: ProviderRequest) -> Result<ProviderReply, Status> {
        let settings = lock(&self.configured).as_ref().map(|it| it.settings.request.clone());
        let (key, validations) = (digest(&(&call.path, &call.request, settings)), &self.pool.validations);
        if let Some(known) = lock(validations).get(&key) {
            return Ok(ProviderReply::One(known.clone()));
        }
        let reply = self.forward(call).await?;
        if let ProviderReply::One(answer) = &reply
            && lock(validations).len() < MAX_VALIDATIONS
        {
            lock(validations).insert(key, answer.clone());
        }
        Ok(reply)
    }

    /// A provider that has died is started again, so that its death reaches only the calls that it had.
    async fn forward(&self, call: ProviderRequest) -> Result<ProviderReply, Status> {
        let (activity, configured) = (&self.pool.activity, lock(&self.configured).clone());
        if activity.restarts() != self.restarts {
            return Err(Status::cancelled("the command is over"));
        }
        let process = match configured {
            Some(Configured { process, .. }) if process.is_running() => process,
            Some(Configured { settings, .. }) => self.configure(settings).await?.process,
            None => self.pool.any().await?,
        };
        let status = match process.call(call).await {
            Ok(reply) => return Ok(reply),
            Err(status) => status,
        };
        let _busy = activity.busy();
        let Some(panic) = process.death(&status).await else { return Err(status) };
        if let Some(words) = panic {
            activity.note_panic(words);
        }
        Err(Status::unavailable("the provider has ended"))
    }
}

#[async_trait]
impl Provider for PoolConnection {
    async fn call(&self, call: ProviderRequest) -> Result<ProviderReply, Status> {
        match call.method {
            Method::Schema => Ok(ProviderReply::One(self.pool.schema.message.clone())),
            Method::Configure => Ok(ProviderReply::One(self.configure(call).await?.answer)),
            Method::ValidateProvider | Method::ValidateResource | Method::ValidateData => self.validate(call).await,
            _ => self.forward(call).await,
        }
    }
}
