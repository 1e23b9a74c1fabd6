//! The requests of real programs whose answers the trial does not read, such as schemas and watches.

use async_trait::async_trait;
use bytes::Bytes;
use http_body_util::combinators::UnsyncBoxBody;

use super::{Caller, Reply};

/// Any error of a connection.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;
/// A response whose body is still arriving.
pub type Streamed = http::Response<UnsyncBoxBody<Bytes, BoxError>>;

/// What the listener does with a request.
pub enum Route {
    /// The trial decides when it goes.
    Hold,
    /// The request goes at once, as this user.
    Pass(Caller),
    /// The request gets this reply, and reaches no server.
    Refuse(Reply),
}

/// The side of an API that the listener uses, while the trial has the API itself.
#[async_trait]
pub trait Passthrough: Send + Sync {
    /// Decides whether the trial has to see a request.
    fn route(&self, request: &http::Request<Bytes>) -> Route;

    /// Sends a request, and leaves its answer to be streamed.
    async fn pass(&self, request: &http::Request<Bytes>, caller: &Caller) -> Result<Streamed, BoxError>;

    /// The answer to a credential that is not accepted.
    fn unauthorized(&self) -> Reply;
}
