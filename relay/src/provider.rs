//! The one interface of a provider, whether it is a process, a stub or a wrapper around either.

use applyrace_model::protobuf;
use async_trait::async_trait;
use bytes::Bytes;
use futures::stream::BoxStream;
use tonic::Status;

use crate::fields::TYPE_NAME;

/// The calls of the plugin protocol that the relay tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the protocol's call of that name")]
pub enum Method {
    Schema,
    IdentitySchemas,
    ValidateProvider,
    ValidateResource,
    ValidateData,
    ValidateEphemeral,
    Configure,
    Upgrade,
    Read,
    Import,
    Move,
    Plan,
    Apply,
    ReadData,
    OpenEphemeral,
    CloseEphemeral,
    InvokeAction,
    ListResource,
    /// A call of the plugin system itself, such as the stream of a provider's output or the call that ends it.
    Plumbing,
    Other,
}

impl Method {
    fn of(path: &str) -> Self {
        match path.rsplit('/').next().unwrap_or_default() {
            _ if !path.starts_with("/tfplugin") => Self::Plumbing,
            "GetSchema" | "GetProviderSchema" => Self::Schema,
            "GetResourceIdentitySchemas" => Self::IdentitySchemas,
            "PrepareProviderConfig" | "ValidateProviderConfig" => Self::ValidateProvider,
            "ValidateResourceTypeConfig" | "ValidateResourceConfig" => Self::ValidateResource,
            "ValidateDataSourceConfig" | "ValidateDataResourceConfig" => Self::ValidateData,
            "ValidateEphemeralResourceConfig" => Self::ValidateEphemeral,
            "Configure" | "ConfigureProvider" => Self::Configure,
            "UpgradeResourceState" => Self::Upgrade,
            "ReadResource" => Self::Read,
            "ImportResourceState" => Self::Import,
            "MoveResourceState" => Self::Move,
            "PlanResourceChange" => Self::Plan,
            "ApplyResourceChange" => Self::Apply,
            "ReadDataSource" => Self::ReadData,
            "OpenEphemeralResource" => Self::OpenEphemeral,
            "CloseEphemeralResource" => Self::CloseEphemeral,
            "InvokeAction" => Self::InvokeAction,
            "ListResource" => Self::ListResource,
            _ => Self::Other,
        }
    }

    /// Whether its reply is a stream. An action's failure comes in the last message of one.
    pub fn is_streamed(self) -> bool {
        matches!(self, Self::InvokeAction | Self::ListResource)
    }
}

/// One call of the tool's.
#[derive(Clone, Debug)]
pub struct ProviderRequest {
    /// What is asked.
    pub method: Method,
    /// The gRPC path, which also gives the protocol's version.
    pub path: String,
    /// The message, left as bytes so that fields which the relay does not know pass unchanged.
    pub request: Bytes,
    /// The resource that it is for. The protocol does not say, so only a wrapper that has found out sets it.
    pub address: Option<String>,
}

impl ProviderRequest {
    /// A call at this gRPC path.
    pub fn new(path: &str, request: Bytes) -> Self {
        Self { method: Method::of(path), path: path.to_owned(), request, address: None }
    }

    /// The same call with another message.
    #[must_use]
    pub fn with(&self, request: Bytes) -> Self {
        Self { request, ..self.clone() }
    }

    /// The type of the resource or data source that it is for.
    pub fn type_name(&self) -> String {
        protobuf::text(&self.request, TYPE_NAME)
    }
}

/// A provider's answer.
pub enum ProviderReply {
    /// One message.
    One(Bytes),
    /// Any number, as they come.
    Stream(BoxStream<'static, Result<Bytes, Status>>),
}

/// One configuration of a provider, for as long as the tool keeps its connection to it.
#[async_trait]
pub trait Provider: Send + Sync {
    /// Answers a call.
    async fn call(&self, call: ProviderRequest) -> Result<ProviderReply, Status>;

    /// The same, for a call that is answered with one message.
    async fn ask(&self, call: ProviderRequest) -> Result<Bytes, Status> {
        match self.call(call).await? {
            ProviderReply::One(message) => Ok(message),
            ProviderReply::Stream(_) => Err(Status::internal("the provider answered with a stream")),
        }
    }
}
