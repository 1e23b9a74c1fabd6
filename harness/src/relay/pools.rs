//! The processes of one working copy's providers.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use applyrace_engine::error::io;
use applyrace_model::cloud::IdentitySchemas;
use applyrace_model::providers::{self, ProviderRole, is_modelled_at};
use applyrace_programs::Programs;
use applyrace_relay::schema::Schema;
use applyrace_relay::{CallActivity, DeadEnd, Launcher, Pool, Provider, Sharing};
use applyrace_terraform::sandbox::{InstalledProvider, WorkingCopy};

use crate::error::{Error, Result};

pub(crate) struct Pools {
    /// A stub has none.
    pub(super) by_address: Vec<(String, Option<Processes>)>,
    pub(super) activity: Arc<CallActivity>,
    pub(super) has_real_waiters: bool,
    /// What the modelled providers find in place of their clouds, if one runs.
    dead_end: Option<DeadEnd>,
}

/// The processes of one provider.
#[derive(Clone)]
pub(super) struct Processes {
    own: Arc<Pool>,
    executable: PathBuf,
    dir: PathBuf,
    /// Those of another working copy, which take every call that names no file, and that copy's folder.
    shared: Option<(Arc<Pool>, PathBuf)>,
}

impl Processes {
    pub(super) fn schema(&self) -> &Arc<Schema> {
        self.own.schema()
    }

    pub(super) fn connect(&self) -> Box<dyn Provider> {
        let Some((shared, dir)) = &self.shared else { return self.own.connect() };
        Box::new(Sharing::new(shared.connect(), self.own.connect(), [dir.clone(), self.dir.clone()]))
    }

    fn pools(&self) -> impl Iterator<Item = &Arc<Pool>> {
        [&self.own].into_iter().chain(self.shared.iter().map(|(shared, _)| shared))
    }
}

/// Such a provider is slow to start, remembers nothing of a cluster, and reads no file that an argument does not name.
fn is_of_a_cloud(address: &str) -> bool {
    providers::at(address).is_some_and(|provider| matches!(provider.role, ProviderRole::Aws | ProviderRole::Modelled))
}

impl Pools {
    /// The tool is shown only the schemas of `types`. The providers of clouds are shared with `other`, which are the
    /// pools of another copy in the same sandbox.
    pub(crate) async fn open(
        copy: &WorkingCopy,
        types: &BTreeSet<String>,
        other: Option<&Self>,
        programs: &Programs,
    ) -> Result<Self> {
        // A cache that cannot be written only means that each provider is asked for its schema.
        let cache = programs.cache_folder("schemas").ok();
        let (activity, providers) = (other.map(|it| it.activity.clone()).unwrap_or_default(), copy.providers()?);
        let has_modelled = providers.iter().any(|it| it.executable.is_some() && is_modelled_at(&it.address));
        let network = copy.confinement().network().filter(|_| has_modelled);
        let dead_end =
            network.map(|it| DeadEnd::open(it.listen(0)?)).transpose().map_err(io("listen in the sandbox"))?;
        let mut pools =
            Self { by_address: Vec::new(), activity, has_real_waiters: programs.has_real_waiters(), dead_end };
        let open = async |InstalledProvider { address, executable, .. }| {
            let Some(executable) = executable else { return Ok((address, None)) };
            let (launcher, dir) = (pools.launcher(copy, &address, &executable, programs), copy.dir().to_owned());
            // Each copy has its own link to the binary.
            let executable = executable.canonicalize().unwrap_or(executable);
            let twin = other.and_then(|other| other.of(&address)).filter(|twin| twin.executable == executable);
            let own = match twin {
                Some(twin) => twin.own.beside(launcher),
                None => {
                    Pool::open(launcher, types, cache.as_deref(), pools.activity.clone()).await.map_err(|cause| {
                        let name = address.rsplit('/').next().unwrap_or_default();
                        Error::Program(format!("the provider {name} does not start: {}", cause.message()))
                    })?
                }
            };
            let shared = if is_of_a_cloud(&address) { twin.map(|it| (it.own.clone(), it.dir.clone())) } else { None };
            Ok::<_, Error>((address, Some(Processes { own, executable, dir, shared })))
        };
        let by_address = futures::future::try_join_all(providers.into_iter().map(open)).await?;
        pools.by_address = by_address;
        Ok(pools)
    }

    fn launcher(&self, copy: &WorkingCopy, address: &str, executable: &Path, programs: &Programs) -> Launcher {
        let (copy, binary) = (copy.clone(), executable.to_owned());
        let dead_end = if is_modelled_at(address) { self.dead_end.as_ref() } else { None };
        let environment: Vec<_> = dead_end.into_iter().flat_map(DeadEnd::environment).collect();
        let command = move || {
            let mut command = copy.provider_command(&binary);
            command.envs(environment.clone());
            command
        };
        // A modelled provider never applies, and so never waits.
        let shortens_waiters = !is_modelled_at(address) && !programs.has_real_waiters();
        Launcher { executable: executable.to_owned(), shortens_waiters, command: Box::new(command) }
    }

    fn of(&self, address: &str) -> Option<&Processes> {
        self.by_address.iter().find(|(own, _)| own == address)?.1.as_ref()
    }

    /// The schema of the provider with this address, if that provider is run.
    pub(crate) fn schema_of(&self, address: &str) -> Option<&Arc<Schema>> {
        self.of(address).map(Processes::schema)
    }

    pub(crate) fn schemas(&self) -> impl Iterator<Item = &Arc<Schema>> {
        self.by_address.iter().flat_map(|(_, processes)| processes).map(Processes::schema)
    }

    /// The identity schemas of the modelled providers.
    pub(crate) fn identities(&self) -> IdentitySchemas {
        let modelled = self.by_address.iter().filter(|(address, _)| is_modelled_at(address)).flat_map(|(_, it)| it);
        modelled.flat_map(|processes| processes.schema().identities.clone()).collect()
    }

    /// Starts the clouds' providers ahead of their first calls.
    pub(crate) async fn warm_up(&self) {
        let of_clouds = self.by_address.iter().filter(|(address, _)| is_of_a_cloud(address)).flat_map(|(_, it)| it);
        futures::future::join_all(of_clouds.map(|processes| processes.own.warm_up())).await;
    }

    /// Every pool that may get a call of this copy's.
    pub(super) fn all(&self) -> impl Iterator<Item = &Arc<Pool>> {
        self.by_address.iter().flat_map(|(_, processes)| processes).flat_map(Processes::pools)
    }

    /// The pools of the providers that may remember what a cluster had.
    pub(super) fn of_no_cloud(&self) -> impl Iterator<Item = &Arc<Pool>> {
        let others = self.by_address.iter().filter(|(address, _)| !is_of_a_cloud(address));
        others.flat_map(|(_, processes)| processes).flat_map(Processes::pools)
    }
}
