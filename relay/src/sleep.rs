//! Takes the wait out of a `time_sleep`. The provider still does the rest.

use applyrace_model::Time;
use async_trait::async_trait;
use bytes::Bytes;
use rmpv::Value;
use tonic::Status;

use crate::fields::applied::STATE as NEW_STATE;
use crate::fields::change::{PLANNED_STATE, PRIOR_STATE};
use crate::{Method, Provider, ProviderReply, ProviderRequest, values};

/// A provider whose sleeps take no time.
pub struct SkippingSleeps(pub Box<dyn Provider>);

#[async_trait]
impl Provider for SkippingSleeps {
    async fn call(&self, call: ProviderRequest) -> Result<ProviderReply, Status> {
        let Some(sleep) = Sleep::of(&call) else { return self.0.call(call).await };
        let answer = self.0.ask(call.with(sleep.shortened(&call.request))).await?;
        Ok(ProviderReply::One(sleep.restored(&answer)))
    }
}

/// How long a call would have slept.
pub fn sleep_of(call: &ProviderRequest) -> Time {
    Sleep::of(call).map_or(Time::ZERO, |sleep| sleep.length)
}

struct Sleep {
    length: Time,
    /// The field of the call, and the attribute in it, that say how long.
    place: (u32, &'static str),
    written: Value,
}

impl Sleep {
    /// `None` for an update, which never waits, and for a duration that the provider should get to refuse.
    fn of(call: &ProviderRequest) -> Option<Self> {
        if call.method != Method::Apply || call.type_name() != "time_sleep" {
            return None;
        }
        let call = &call.request;
        let place = match [PRIOR_STATE, PLANNED_STATE].map(|state| values::read(call, state).is_nil()) {
            [true, _] => (PLANNED_STATE, "create_duration"),
            [_, true] => (PRIOR_STATE, "destroy_duration"),
            _ => return None,
        };
        let written = values::read(call, place.0)[place.1].clone();
        let length = humantime::parse_duration(written.as_str()?).ok()?;
        Some(Self {
            length: Time::millis(u32::try_from(length.as_millis()).unwrap_or(u32::MAX).into()),
            place,
            written,
        })
    }

    fn shortened(&self, call: &Bytes) -> Bytes {
        self.with_duration(call, self.place.0, "0s".into())
    }

    /// The provider's answer, with the duration as it was planned.
    fn restored(&self, answer: &Bytes) -> Bytes {
        self.with_duration(answer, NEW_STATE, self.written.clone())
    }

    fn with_duration(&self, message: &Bytes, state: u32, duration: Value) -> Bytes {
        let mut attributes = values::read(message, state);
        values::set(&mut attributes, self.place.1, duration);
        values::write(message, state, &attributes)
    }
}
