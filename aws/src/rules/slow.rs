//! The operations that go on after their call is answered. Each is two steps, so anything may come between them.

use applyrace_model::type_table::uses;
use applyrace_model::{Span, Time};

use super::tables;
use crate::action::{ActionEffect, AwsAction};
use crate::eks::EksTiming;
use crate::outline::ApplyOperation;

/// How long the operation that a call begins takes on the virtual clock. `None` if it ends with its call.
pub(crate) fn span_of(action: &AwsAction, caller: &ApplyOperation, timing: EksTiming) -> Option<Span> {
    if tables().slow.iter().any(|call| action.is(call)) {
        return Some(Time::ZERO.into());
    }
    // The time that a create takes can matter only to a token that runs out.
    let span = uses::table().slow.get(&caller.resource().resource_type).filter(|span| span.min < span.max)?;
    let is_timed = timing == EksTiming::Ranges && action.verb() == "Create" && caller.effect() == ActionEffect::Adds;
    is_timed.then_some(Span { min: Time::ZERO, max: span.max })
}
