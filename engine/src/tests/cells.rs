//! An API of named numbers: `GET /a`, `PUT /a` and `DELETE /a`.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use applyrace_model::{Kind, ObjectId, System, Time, Verb};
use async_trait::async_trait;
use bytes::Bytes;
use serde_json::{Value, json};

use crate::api::{Access, Api, Call, Classifier, Query, Reply, StoredObject};
use crate::error::Result;
use crate::history::Write;
use crate::search::{AccessMode, AccessReason, Footprint};

const SYSTEM: System = System::Other("cells");

#[derive(Default)]
pub(super) struct Cells {
    pub(super) values: BTreeMap<String, i64>,
    snapshot: BTreeMap<String, i64>,
    pub(super) restores: usize,
}

pub(super) fn id(name: &str) -> ObjectId {
    ObjectId::one(&Kind::named(SYSTEM, "", "Cell"), None, name)
}

fn touching(cell: &ObjectId, mode: AccessMode) -> Footprint {
    let mut footprint = Footprint::default();
    footprint.add(cell, mode, AccessReason::Object);
    footprint
}

fn answer(status: u16, body: &Value) -> Reply {
    http::Response::builder().status(status).body(Bytes::from(body.to_string())).unwrap().into()
}

impl Cells {
    pub(super) fn starting_with(cell: &str, value: i64) -> Self {
        let values = BTreeMap::from([(cell.to_owned(), value)]);
        Self { snapshot: values.clone(), values, restores: 0 }
    }

    fn get(&self, cell: &ObjectId) -> Arc<Value> {
        Arc::new(json!(self.values.get(cell.name())))
    }
}

struct CellRequests;

impl Classifier for CellRequests {
    fn system(&self) -> System {
        SYSTEM
    }

    fn parse(&self, request: &http::Request<Bytes>) -> Option<Call> {
        let verb = serde_json::from_value(request.method().as_str().into()).ok()?;
        Some(Call {
            verb,
            object: id(request.uri().path().strip_prefix('/')?),
            part: None,
            fields: Vec::new(),
            access: if verb == Verb::Get { Access::Read } else { Access::Write },
            body: serde_json::from_slice(request.body()).ok()?,
            request: request.clone(),
            caller: None,
            is_poll: false,
            is_watch: false,
        })
    }
}

#[async_trait(?Send)]
impl Api for Cells {
    fn system(&self) -> System {
        SYSTEM
    }

    fn classifier(&self) -> Rc<dyn Classifier> {
        Rc::new(CellRequests)
    }

    async fn footprint(&mut self, call: &Call) -> Result<Footprint> {
        Ok(touching(&call.object, if call.is_write() { AccessMode::Write } else { AccessMode::Read }))
    }

    async fn send(&mut self, call: &Call) -> Result<(Reply, Vec<Write>)> {
        let (object, before) = (call.object.clone(), self.get(&call.object));
        match call.body.as_i64() {
            Some(value) => self.values.insert(object.name().to_owned(), value),
            None if before.is_null() => return Ok((self.refusal(call, 404, "no such cell", None), Vec::new())),
            None if call.is_write() => self.values.remove(object.name()),
            None => return Ok((answer(200, &before), Vec::new())),
        };
        Ok((answer(200, &before), vec![Write { after: self.get(&object), object, before }]))
    }

    fn refusal(&self, _: &Call, status: u16, message: &str, _: Option<Time>) -> Reply {
        answer(status, &json!({ "message": message }))
    }

    async fn read(&mut self, query: &Query) -> Result<Arc<Value>> {
        Ok(if let Query::Object(cell) = query { self.get(cell) } else { Arc::default() })
    }

    fn reads(&self, query: &Query) -> Footprint {
        if let Query::Object(cell) = query { touching(cell, AccessMode::Read) } else { Footprint::default() }
    }

    async fn snapshot(&mut self) -> Result<()> {
        self.snapshot = self.values.clone();
        Ok(())
    }

    async fn restore(&mut self) -> Result<Vec<StoredObject>> {
        self.values = self.snapshot.clone();
        self.restores += 1;
        Ok(Vec::new())
    }
}
