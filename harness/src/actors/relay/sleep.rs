//! Takes the wait out of a `time_sleep`. The provider still does the rest.

use applyrace_model::Time;
use bytes::Bytes;
use rmpv::Value;

use super::operation::{NEW_STATE, PLANNED_STATE, PRIOR_STATE};
use super::values;

pub(super) struct Sleep {
    pub(super) length: Time,
    /// The field of the call, and the attribute in it, that say how long.
    place: (u32, &'static str),
    written: Value,
}

impl Sleep {
    /// `None` for an update, which never waits, and for a duration that the provider should get to refuse.
    pub(super) fn of(resource_type: &str, call: &Bytes) -> Option<Self> {
        let place = match [PRIOR_STATE, PLANNED_STATE].map(|state| values::read(call, state).is_nil()) {
            _ if resource_type != "time_sleep" => return None,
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

    pub(super) fn shortened(&self, call: &Bytes) -> Bytes {
        self.with_duration(call, self.place.0, "0s".into())
    }

    /// The provider's answer, with the duration as it was planned.
    pub(super) fn restored(&self, answer: &Bytes) -> Bytes {
        self.with_duration(answer, NEW_STATE, self.written.clone())
    }

    fn with_duration(&self, message: &Bytes, state: u32, duration: Value) -> Bytes {
        let mut attributes = values::read(message, state);
        values::set(&mut attributes, self.place.1, duration);
        values::write(message, state, &attributes)
    }
}
