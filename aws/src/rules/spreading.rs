//! A write to IAM takes some seconds to reach the other services.

use applyrace_engine::api::OpenDuration;
use applyrace_model::{InconclusiveReason, ReasonKind, Span, Time};
use serde::Deserialize;

use super::Objection;
use super::progress::{Existence, ResourceVersion, Version, Viewpoint};
use crate::action::ActionEffect;
use crate::errors::Refused;
use crate::outline::OperationKey;

pub(crate) const LONGEST_SPREAD: Time = Time::seconds(20);
pub(crate) const SPREAD: Span = Span { min: Time::ZERO, max: LONGEST_SPREAD };

/// What the provider does about a call that has come too soon.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Retries {
    /// The provider tries again. Every shorter delay then ends as the longest does, so only that is tried.
    Retried,
    /// The provider gives up, so the search picks the delay.
    NotRetried,
}

/// A write that a call relies on, and that may not have spread yet.
pub(super) struct FreshWrite {
    pub(super) writer: OperationKey,
    /// The least time since the write.
    pub(super) age: Time,
    pub(super) retries: Retries,
    pub(super) refusal: Refused,
}

pub(super) fn open_duration() -> OpenDuration {
    OpenDuration { subject: "the spread of a write to IAM".to_owned(), span: SPREAD }
}

/// The doubt about a resource that may come too soon, where the sleeps before it are not known.
pub(crate) fn unseen_sleep(address: &str) -> InconclusiveReason {
    ReasonKind::PlanPartlyRaced.because(format!(
        "{address} needs a new permission, and the plan's sleeps are not raced; race the folders with --before and --after"
    ))
}

/// Says that the caller does not give a write the time to spread, as the end of a sentence.
pub(crate) fn too_soon(view: Viewpoint<'_>, writer: OperationKey) -> String {
    format!(
        "{} comes too soon after {}, which can take {LONGEST_SPREAD} to spread; put a `time_sleep` of 30s between them",
        view.caller.resource().address,
        view.outline().resources[writer.0].address
    )
}

/// The objection to a call that any one of these resources would satisfy, if all that are there are fresh.
pub(super) fn objection(
    view: Viewpoint<'_>,
    providers: &[ResourceVersion<'_>],
    retries: Retries,
    refusal: impl Fn(&str) -> Refused,
) -> Option<Objection> {
    let mut oldest: Option<(Time, OperationKey)> = None;
    for provider in providers.iter().filter(|it| it.may_be_present()) {
        let is_new = provider.version == Version::New && provider.presence == Existence::Present;
        let writer = provider.operation.filter(|_| is_new)?;
        // An update of a principal leaves it as old as it was.
        let is_a_principal = ["aws_iam_role", "aws_iam_user"].contains(&provider.resource.resource_type.as_str());
        if writer.1 == ActionEffect::Changes && is_a_principal {
            return None;
        }
        let age = view.age_if_fresh(writer)?;
        if oldest.is_none_or(|(known, ..)| age > known) {
            oldest = Some((age, writer));
        }
    }
    let (age, writer) = oldest?;
    Some(Objection::TooSoon(FreshWrite { writer, age, retries, refusal: refusal(&too_soon(view, writer)) }))
}
