//! An actor that works through a list, and stops at the first error.

use std::cell::Cell;

use applyrace_model::{Role, Span};
use async_trait::async_trait;
use serde_json::{Value, json};

use crate::actor::{Actor, ActorContext};
use crate::api::{Caller, Credential, Reply, Sending};
use crate::history::{Attempt, FailedOperation, Failure, Phase};

#[derive(Clone, Copy)]
pub(super) enum Op {
    Get(&'static str),
    Put(&'static str, i64),
    Delete(&'static str),
    /// A read and then a write, with no lock.
    Increment(&'static str),
    Sleep(Span),
    AwaitTrigger,
    /// Writes a cell that is named anew in each run.
    PutAnywhere,
}

pub(super) struct Script {
    name: &'static str,
    operation: &'static str,
    ops: Vec<Op>,
    pub(super) role: Role,
    runs: Cell<u32>,
}

pub(super) async fn send(context: &mut ActorContext, method: &str, cell: &str, body: Value) -> Attempt<Value> {
    let request = http::Request::builder().method(method).uri(format!("/{cell}")).body(body.to_string().into());
    let anyone = Credential::Fixed(Caller { user: String::new(), groups: Vec::new() });
    match context.send(request.unwrap(), Sending::new(anyone)).await {
        Reply::Answer(answer) if answer.is_success() => Ok(answer.body.clone()),
        reply => Err(Failure::Request(reply.error().unwrap())),
    }
}

impl Script {
    pub(super) fn new(name: &'static str, ops: &[Op]) -> Self {
        Self { name, operation: "work", ops: ops.to_vec(), role: Role::Actor, runs: Cell::new(0) }
    }

    pub(super) fn with_operation(self, operation: &'static str) -> Self {
        Self { operation, ..self }
    }

    async fn work(&self, context: &mut ActorContext) -> Attempt {
        self.runs.update(|runs| runs + 1);
        for op in &self.ops {
            match *op {
                Op::Get(cell) => drop(send(context, "GET", cell, Value::Null).await?),
                Op::Put(cell, value) => drop(send(context, "PUT", cell, json!(value)).await?),
                Op::Delete(cell) => drop(send(context, "DELETE", cell, Value::Null).await?),
                Op::Increment(cell) => {
                    let seen = send(context, "GET", cell, Value::Null).await?;
                    send(context, "PUT", cell, json!(seen.as_i64().unwrap() + 1)).await?;
                }
                Op::Sleep(span) => context.sleep(span).await,
                Op::AwaitTrigger => context.await_trigger().await,
                Op::PutAnywhere => drop(send(context, "PUT", &format!("any-{}", self.runs.get()), json!(1)).await?),
            }
        }
        Ok(())
    }
}

#[async_trait(?Send)]
impl Actor for Script {
    fn name(&self) -> &str {
        self.name
    }

    fn role(&self) -> Role {
        self.role
    }

    async fn run(&self, phase: Phase, context: ActorContext) -> Vec<FailedOperation> {
        if phase == Phase::Inspect {
            return Vec::new();
        }
        self.work(&mut context.operation(self.operation)).await.err().map(Into::into).into_iter().collect()
    }
}
