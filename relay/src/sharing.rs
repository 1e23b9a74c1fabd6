//! Lets the two sides of a change use one process of a provider. A cloud's provider takes longer to start than the
//! tool takes for most commands.
//!
//! A process works in one side's folder, and reads a relative path from there. So a call that may name a file goes to a
//! process of the caller's own.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use async_trait::async_trait;
use tokio::sync::OnceCell;
use tonic::Status;

use crate::fields::{change, look_up};
use crate::{Method, Provider, ProviderReply, ProviderRequest, lock, values};

/// One connection to a provider that another working copy runs too.
pub struct Sharing {
    shared: Box<dyn Provider>,
    own: Box<dyn Provider>,
    /// The folders of the two working copies.
    folders: [PathBuf; 2],
    /// The call that has configured the connection.
    settings: Mutex<Option<ProviderRequest>>,
    own_is_configured: OnceCell<()>,
}

impl Sharing {
    /// `shared` and `own` each work in one of the `folders`.
    pub fn new(shared: Box<dyn Provider>, own: Box<dyn Provider>, folders: [PathBuf; 2]) -> Self {
        Self { shared, own, folders, settings: Mutex::default(), own_is_configured: OnceCell::new() }
    }

    fn may_name_a_file(&self, call: &ProviderRequest) -> bool {
        let field = match call.method {
            Method::Plan | Method::Apply => change::CONFIG,
            Method::ReadData | Method::OpenEphemeral | Method::ValidateResource | Method::ValidateData => {
                look_up::CONFIG
            }
            Method::InvokeAction | Method::ListResource => return true,
            _ => return false,
        };
        let is_there = |path: &Path| path.is_relative() && self.folders.iter().any(|dir| dir.join(path).exists());
        values::texts(&values::read(&call.request, field)).iter().any(|text| is_there(Path::new(text)))
    }
}

#[async_trait]
impl Provider for Sharing {
    async fn call(&self, call: ProviderRequest) -> Result<ProviderReply, Status> {
        if call.method == Method::Configure {
            *lock(&self.settings) = Some(call.clone());
        }
        if !self.may_name_a_file(&call) {
            return self.shared.call(call).await;
        }
        let settings = lock(&self.settings).clone();
        if let Some(settings) = settings {
            self.own_is_configured.get_or_try_init(|| async { self.own.ask(settings).await.map(drop) }).await?;
        }
        self.own.call(call).await
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use bytes::Bytes;
    use rmpv::Value;

    use super::*;

    /// Writes down which process gets which call.
    struct Recorder(&'static str, Arc<Mutex<Vec<String>>>);

    #[async_trait]
    impl Provider for Recorder {
        async fn call(&self, call: ProviderRequest) -> Result<ProviderReply, Status> {
            lock(&self.1).push(format!("{} {:?}", self.0, call.method));
            Ok(ProviderReply::One(Bytes::new()))
        }
    }

    #[tokio::test]
    async fn only_a_call_that_names_a_file_of_either_side_gets_a_process_of_its_own() {
        let (dirs, calls) = ([(); 2].map(|()| tempfile::tempdir().unwrap()), Arc::default());
        std::fs::write(dirs[0].path().join("old.zip"), "").unwrap();
        std::fs::write(dirs[1].path().join("new.zip"), "").unwrap();
        let [shared, own] = ["shared", "own"].map(|name| Box::new(Recorder(name, Arc::clone(&calls))));
        let provider = Sharing::new(shared, own, dirs.each_ref().map(|dir| dir.path().to_owned()));

        provider.ask(ProviderRequest::new("/tfplugin5.Provider/Configure", Bytes::new())).await.unwrap();
        for filename in ["none.zip", "./old.zip", "new.zip"] {
            let config = Value::Map(vec![("filename".into(), filename.into())]);
            let request = values::write(&Bytes::new(), change::CONFIG, &config);
            provider.ask(ProviderRequest::new("/tfplugin5.Provider/ApplyResourceChange", request)).await.unwrap();
        }
        assert_eq!(*lock(&calls), ["shared Configure", "shared Apply", "own Configure", "own Apply", "own Apply"]);
    }
}
