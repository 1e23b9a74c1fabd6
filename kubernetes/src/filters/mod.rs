//! What may stop a call before it reaches the API server, besides the stand-ins for controllers.

pub mod aggregated;
mod backend;
pub mod eks_identity;
pub mod webhooks;
