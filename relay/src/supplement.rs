//! Adds stubs of the types that a configuration uses, and that only another version of its provider has.

use std::sync::Arc;

use applyrace_model::protobuf;
use applyrace_model::resource_types::Mode;
use async_trait::async_trait;
use tonic::Status;

use crate::fields::moving;
use crate::schema::{MODES, Schema};
use crate::{Method, Provider, ProviderReply, ProviderRequest};

/// A real provider, and a stub for the types that it lacks.
pub struct Supplemented {
    /// Gets every other call.
    pub real: Box<dyn Provider>,
    /// Gets the calls for the types in `lacking`.
    pub stub: Box<dyn Provider>,
    /// The stub's schema.
    pub lacking: Arc<Schema>,
}

impl Supplemented {
    fn is_for_the_stub(&self, call: &ProviderRequest) -> bool {
        let (mode, name) = match call.method {
            Method::ValidateData | Method::ReadData => (Mode::Data, call.type_name()),
            Method::ValidateEphemeral | Method::OpenEphemeral | Method::CloseEphemeral => {
                (Mode::Ephemeral, call.type_name())
            }
            Method::ValidateResource
            | Method::Upgrade
            | Method::Read
            | Method::Import
            | Method::Plan
            | Method::Apply => (Mode::Managed, call.type_name()),
            Method::Move => (Mode::Managed, protobuf::text(&call.request, moving::TARGET_TYPE_NAME)),
            _ => return false,
        };
        self.lacking.has(mode, &name)
    }
}

#[async_trait]
impl Provider for Supplemented {
    async fn call(&self, call: ProviderRequest) -> Result<ProviderReply, Status> {
        if call.method == Method::Schema {
            // Protobuf merges the entries of a map, wherever in the message they are.
            let is_a_type = |field: &protobuf::WireField| MODES.iter().any(|(number, _)| *number == field.number);
            let mut parts = vec![self.real.ask(call).await?];
            parts.extend(protobuf::fields(&self.lacking.message).filter(is_a_type).map(|field| field.raw));
            Ok(ProviderReply::One(parts.concat().into()))
        } else if self.is_for_the_stub(&call) {
            self.stub.call(call).await
        } else {
            self.real.call(call).await
        }
    }
}
