//! What takes the cluster's place where nothing that is raced is in one. It has no objects, and takes no request.

use std::rc::Rc;
use std::sync::Arc;

use applyrace_engine::api::{
    Api, BoxError, Call, Caller, Classifier, Passthrough, Query, Reply, Route, StoredObject, Streamed,
};
use applyrace_engine::error::Result;
use applyrace_engine::history::Write;
use applyrace_engine::search::Footprint;
use applyrace_model::{System, Time};
use async_trait::async_trait;
use bytes::Bytes;
use serde_json::{Value, json};

use super::refusal;

/// The API of a test case that needs no cluster.
pub struct NoCluster;

fn not_running() -> Reply {
    refusal(403, "no control plane runs here", None)
}

impl Classifier for NoCluster {
    fn system(&self) -> System {
        System::Kubernetes
    }

    fn parse(&self, _: &http::Request<Bytes>) -> Option<Call> {
        None
    }
}

#[async_trait(?Send)]
impl Api for NoCluster {
    fn system(&self) -> System {
        System::Kubernetes
    }

    fn classifier(&self) -> Rc<dyn Classifier> {
        Rc::new(Self)
    }

    async fn footprint(&mut self, _: &Call) -> Result<Footprint> {
        Ok(Footprint::default())
    }

    async fn send(&mut self, _: &Call) -> Result<(Reply, Vec<Write>)> {
        Ok((not_running(), Vec::new()))
    }

    fn refusal(&self, _: &Call, status: u16, message: &str, retry_after: Option<Time>) -> Reply {
        refusal(status, message, retry_after)
    }

    async fn read(&mut self, query: &Query) -> Result<Arc<Value>> {
        Ok(Arc::new(match query {
            Query::Object(set) if set.name.is_none() => json!([]),
            Query::Terminating(_) | Query::Accepts(..) | Query::Allows(..) => false.into(),
            Query::Object(_) | Query::Digest(_) => Value::Null,
        }))
    }

    fn reads(&self, _: &Query) -> Footprint {
        Footprint::default()
    }

    async fn snapshot(&mut self) -> Result<()> {
        Ok(())
    }

    async fn restore(&mut self) -> Result<Vec<StoredObject>> {
        Ok(Vec::new())
    }
}

#[async_trait]
impl Passthrough for NoCluster {
    fn route(&self, _: &http::Request<Bytes>) -> Route {
        Route::Refuse(not_running())
    }

    async fn pass(&self, _: &http::Request<Bytes>, _: &Caller) -> Result<Streamed, BoxError> {
        Err("no control plane runs here".into())
    }

    fn unauthorized(&self) -> Reply {
        not_running()
    }
}
