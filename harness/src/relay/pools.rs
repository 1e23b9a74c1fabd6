//! The processes of one working copy's providers.

use std::collections::BTreeSet;
use std::sync::Arc;

use applyrace_programs::Programs;
use applyrace_relay::{CallActivity, Launcher, Pool};
use applyrace_terraform::sandbox::{InstalledProvider, WorkingCopy};

use crate::error::{Error, Result};

pub(crate) struct Pools {
    /// A stub has none.
    pub(super) by_address: Vec<(String, Option<Arc<Pool>>)>,
    pub(super) activity: Arc<CallActivity>,
}

impl Pools {
    /// The tool is shown only the schemas of `types`.
    pub(crate) async fn open(copy: &WorkingCopy, types: &BTreeSet<String>, programs: &Programs) -> Result<Self> {
        // A cache that cannot be written only means that each provider is asked for its schema.
        let (activity, cache) = (Arc::<CallActivity>::default(), programs.cache_folder("schemas").ok());
        let open = async |InstalledProvider { address, executable }| {
            let Some(executable) = executable else { return Ok((address, None)) };
            let (own, binary) = (copy.clone(), executable.clone());
            let launcher = Launcher { executable, command: Box::new(move || own.provider_command(&binary)) };
            match Pool::open(launcher, types, cache.as_deref(), activity.clone()).await {
                Ok(pool) => Ok((address, Some(pool))),
                Err(cause) => {
                    let name = address.rsplit('/').next().unwrap_or_default();
                    Err(Error::Program(format!("the provider {name} does not start: {}", cause.message())))
                }
            }
        };
        let by_address = futures::future::try_join_all(copy.providers()?.into_iter().map(open)).await?;
        Ok(Self { by_address, activity })
    }

    /// The pool of the provider with this address, if that provider is run.
    pub(crate) fn of(&self, address: &str) -> Option<&Arc<Pool>> {
        self.by_address.iter().find(|(own, _)| own == address)?.1.as_ref()
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Arc<Pool>> {
        self.by_address.iter().flat_map(|(_, pool)| pool)
    }
}
