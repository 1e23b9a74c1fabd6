//! The sentences that every format shares.

use std::fmt;

use applyrace_model::Time;
use applyrace_model::Tool;
use applyrace_model::words::some_of;

use crate::{ClusterInfo, Engine, Explanation, Groups, OutageRecord, Rate, Row, Sampler, Skipped, StepRecord};

pub(crate) const RATE_WARNING: &str =
    "A rate belongs to its sampler. It is not a probability of failure in production.";

pub(crate) fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

impl fmt::Display for Sampler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Random => "random",
            Self::Pct => "PCT",
            Self::Rotation => "rotating samplers",
        })
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.tool().map_or("native", Tool::name))
    }
}

impl fmt::Display for ClusterInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(format!("{} {}", self.kind, self.version).trim_end())
    }
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} ({}): {}", self.scenario, self.strategy, self.engine, self.reason)
    }
}

impl fmt::Display for Groups {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.orders {
            f64::MAX => f.write_str("over 1e308")?,
            orders if orders < 1e12 => write!(f, "{orders}")?,
            orders => write!(f, "{orders:.1e}")?,
        }
        write!(f, " orders of {} independent groups", self.count)
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} sampled ({})", self.failures, self.trials, self.sampler)?;
        if self.failures == 0 {
            // The largest rate that would give no failure one time in twenty.
            let bound = 100.0 * (1.0 - 0.05_f64.powf(1.0 / self.trials as f64));
            write!(f, ", under {:.1}% at 95%", (bound * 10.0).ceil() / 10.0)?;
        }
        Ok(())
    }
}

/// The caveats of one scenario, each once.
pub(crate) struct Footnotes<'a>(Vec<&'a String>);

impl<'a> Footnotes<'a> {
    pub(crate) fn of(rows: &'a [Row]) -> Self {
        let mut notes = Vec::new();
        for caveat in rows.iter().flat_map(|row| &row.caveats) {
            if !notes.contains(&caveat) {
                notes.push(caveat);
            }
        }
        Self(notes)
    }

    /// ` [1] [3]`
    pub(crate) fn marks(&self, row: &Row) -> String {
        let own = self.0.iter().zip(1..).filter(|(note, _)| row.caveats.contains(note));
        own.map(|(_, number)| format!(" [{number}]")).collect()
    }

    pub(crate) fn lines(&self) -> impl Iterator<Item = String> {
        self.0.iter().zip(1..).map(|(note, number)| format!("[{number}] {note}"))
    }
}

impl fmt::Display for OutageRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let (Some(what), Some(to)) = (&self.down, self.to_step) {
            return write!(f, "{what} is missing from step {} to step {to}", self.from_step);
        }
        write!(f, "\"{}\" is false ", self.invariant)?;
        match self.length {
            None => write!(f, "to the end"),
            Some(Time::ZERO) => write!(f, "between two requests"),
            Some(length) => write!(f, "for {length}"),
        }
    }
}

impl Explanation {
    /// What goes wrong: `breaks "admins keep access"`.
    pub(crate) fn harm(&self) -> String {
        let quoted =
            |names: Vec<&String>| names.iter().map(|name| format!("\"{name}\"")).collect::<Vec<_>>().join(" and ");
        let mut outages: Vec<&String> = self.outages.iter().map(|outage| &outage.invariant).collect();
        outages.dedup();
        let down: Vec<&String> = self.outages.iter().flat_map(|outage| &outage.down).collect();
        match self {
            _ if !self.broken.is_empty() => format!("breaks {}", quoted(self.broken.iter().collect())),
            _ if !self.errors.is_empty() => "fails".to_owned(),
            _ if !self.drift.is_empty() => "leaves changes for the next plan".to_owned(),
            _ if outages.is_empty() && !self.data_lost.is_empty() => "loses data".to_owned(),
            _ if !down.is_empty() && outages.len() == 1 => format!("takes {} down on the way", some_of(down)),
            _ => format!("breaks {} on the way", quoted(outages)),
        }
    }

    pub(crate) fn data_loss(&self) -> Option<String> {
        let more = (self.data_lost.len() > 1).then(|| format!(", and so do {} more", self.data_lost.len() - 1));
        Some(format!("{} is made anew and loses its data{}", self.data_lost.first()?, more.unwrap_or_default()))
    }

    /// What is wrong with the end and what would mend it, each part with its heading.
    pub(crate) fn aftermath(&self) -> impl Iterator<Item = (&'static str, &Vec<String>)> {
        let parts = [
            ("The next plan is not empty:", &self.drift),
            ("Missing at the end:", &self.missing),
            ("The end depends on the order:", &self.differences),
            ("Deleted and made again, with the data lost:", &self.data_lost),
            ("Being deleted, and never gone:", &self.stuck),
            ("Why:", &self.rules),
            ("To rule this order out:", &self.missing_edges),
        ];
        parts.into_iter().filter(|(_, lines)| !lines.is_empty())
    }

    /// What whoever ran the apply sees.
    pub(crate) fn reported(&self) -> String {
        match self.errors.len() {
            0 => "and the apply reports success.".to_owned(),
            _ => "and the apply reports:".to_owned(),
        }
    }
}

impl StepRecord {
    /// What came of it.
    pub(crate) fn result(&self) -> String {
        let repeats = (self.repeats > 0).then(|| format!("and {} like it", count(self.repeats as u64, "more poll")));
        let parts = [Some(self.effect.clone()).filter(|effect| !effect.is_empty()), self.failure.clone(), repeats];
        parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
    }
}
