//! What may stop a call before it reaches the API server, besides the stand-ins for controllers.

pub mod aggregated;
mod backend;
pub mod eks_identity;
pub mod webhooks;

use applyrace_engine::gate::HeldCall;
use applyrace_engine::gate::filters::FilterContext;
use applyrace_engine::history::Phase;

/// Whether a call must pass although something that it needs is down or missing. The server turns a stranger away
/// first, and what the set-up lacks may be a part of the real cluster.
pub(crate) fn is_exempt(held: &HeldCall, context: &FilterContext<'_, '_>) -> bool {
    held.call.caller.is_none() || context.phase == Phase::Prepare
}
