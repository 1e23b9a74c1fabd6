//! What a strategy spends, over the trials of one sampler.

use std::collections::BTreeMap;

use applyrace_model::Time;
use applyrace_reports::Cost;

use crate::history::Spent;

#[derive(Default)]
pub(super) struct Costs {
    pub(super) trials: u64,
    applies: u64,
    requests: u64,
    /// How many trials took each number of whole seconds, so that a long run takes no more memory.
    durations: BTreeMap<u64, u64>,
    outage: Time,
}

impl Costs {
    pub(super) fn add(&mut self, spent: Spent) {
        self.trials += 1;
        self.applies += u64::from(spent.applies);
        self.requests += u64::from(spent.requests);
        *self.durations.entry(spent.duration.as_millis().div_ceil(1000)).or_default() += 1;
        self.outage = self.outage.max(spent.outage);
    }

    pub(super) fn summary(&self) -> Cost {
        let mut seen = 0;
        let median = self.durations.iter().find(|(_, count)| {
            seen += **count;
            2 * seen >= self.trials
        });
        let mean = |sum: u64| (10.0 * sum as f64 / self.trials as f64).round() / 10.0;
        let time = |entry: Option<(&u64, &u64)>| Time::seconds(entry.map_or(0, |(seconds, _)| *seconds));
        Cost {
            trials: Some(self.trials),
            applies: mean(self.applies),
            requests: mean(self.requests),
            median_duration: time(median),
            worst_duration: time(self.durations.last_key_value()),
            worst_outage: self.outage,
        }
    }
}
