//! Ends a wait for something that the emulator never does. A provider's own time-outs run to an hour.

use std::collections::HashMap;
use std::time::{Duration, Instant};

/// The longest waiter that ends by itself takes a minute.
const LONGEST_WAIT: Duration = Duration::from_secs(90);
/// No waiter sleeps for longer between two polls.
const LONGEST_PAUSE: Duration = Duration::from_secs(35);
/// For a waiter that does not sleep. A plan may make one read once for each of many resources.
const MOST_REPEATS: u32 = 1000;

struct Repeats {
    first: Instant,
    last: Instant,
    count: u32,
}

#[derive(Default)]
pub(crate) struct Stalls(HashMap<u64, Repeats>);

impl Stalls {
    /// After a write, or between two runs of the tool.
    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }

    /// Counts a call, and says whether it has been made in vain for too long.
    pub(crate) fn is_in_vain(&mut self, call: u64) -> bool {
        let now = Instant::now();
        let repeats = self.0.entry(call).or_insert(Repeats { first: now, last: now, count: 0 });
        if now - std::mem::replace(&mut repeats.last, now) > LONGEST_PAUSE {
            (repeats.first, repeats.count) = (now, 0);
        }
        repeats.count += 1;
        repeats.count > MOST_REPEATS || now - repeats.first > LONGEST_WAIT
    }
}
