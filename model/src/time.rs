//! Virtual time, and ranges of it.

use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A length of virtual time, or an instant counted from the start of a trial: `90s`, `1h30m`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub struct Time(u64);

const LONGEST: Time = Time::minutes(365 * 24 * 60);

impl Time {
    /// No time.
    pub const ZERO: Self = Self(0);

    /// So many milliseconds.
    pub const fn millis(millis: u64) -> Self {
        Self(millis)
    }

    /// So many seconds.
    pub const fn seconds(seconds: u64) -> Self {
        Self(seconds.saturating_mul(1000))
    }

    /// So many minutes.
    pub const fn minutes(minutes: u64) -> Self {
        Self::seconds(minutes * 60)
    }

    /// The length in milliseconds.
    pub const fn as_millis(self) -> u64 {
        self.0
    }
}

impl Add for Time {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Time {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        let mut rest = self.0;
        for (unit, length) in [("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1)] {
            if rest >= length {
                text += &format!("{}{unit}", rest / length);
                rest %= length;
            }
        }
        f.pad(if text.is_empty() { "0s" } else { &text })
    }
}

impl FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let bad = |cause: &dyn fmt::Display| {
            format!("`{text}` is not a duration: {cause}\nwrite it like 30s, 5m or 1h30m, and a range like 2m..20m")
        };
        let length = humantime::parse_duration(text.trim()).map_err(|cause| bad(&cause))?;
        // `5M` is five months to the parser, and five minutes to nearly everyone who writes it.
        if text.contains('M') {
            return Err(bad(&"units are lower case"));
        }
        if length.subsec_nanos() % 1_000_000 != 0 {
            return Err(bad(&"the clock counts whole milliseconds"));
        }
        let time = Self(u64::try_from(length.as_millis()).unwrap_or(u64::MAX));
        if time > LONGEST { Err(bad(&"it is over the limit of a year")) } else { Ok(time) }
    }
}

impl TryFrom<String> for Time {
    type Error = String;
    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Time> for String {
    fn from(time: Time) -> Self {
        time.to_string()
    }
}

/// A duration such as `30s`, or an assumed range such as `2m..20m`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub struct Span {
    /// The shortest it may be.
    pub min: Time,
    /// The longest it may be.
    pub max: Time,
}

impl From<Time> for Span {
    fn from(time: Time) -> Self {
        Self { min: time, max: time }
    }
}

impl TryFrom<String> for Span {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (min, max) = text.split_once("..").unwrap_or((&text, &text));
        let (min, max) = (min.parse()?, max.parse()?);
        if min > max {
            return Err(format!("the range `{text}` runs backwards\nwrite {max}..{min}"));
        }
        Ok(Self { min, max })
    }
}

impl From<Span> for String {
    fn from(span: Span) -> Self {
        if span.min == span.max { span.min.to_string() } else { format!("{}..{}", span.min, span.max) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_reads_back_as_it_is_written() {
        for millis in (0..9_000_000).step_by(9_973) {
            let time = Time::millis(millis);
            assert_eq!(time.to_string().parse(), Ok(time));
        }
    }

    #[test]
    fn ambiguous_and_absurd_durations_are_refused() {
        for text in ["5", "5M", "soon", "-1s", "1ns", "400d", "20m..2m", "1m..", ""] {
            assert!(Span::try_from(text.to_owned()).is_err(), "{text}");
        }
    }
}
