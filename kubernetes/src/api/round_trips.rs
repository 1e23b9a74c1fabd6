//! Where the time at the API server goes, for the benchmarks.

use std::time::{Duration, Instant};

/// Time spent waiting for the API server, by purpose.
#[derive(Clone, Copy, Debug, Default)]
pub struct RoundTrips {
    /// The actors' own requests. A repeated poll that the gate answers itself adds nothing.
    pub(crate) requests: Duration,
    /// The writes that put things back.
    pub(crate) reset: Duration,
    /// Waiting for the server's caches.
    pub barriers: Duration,
    /// The harness's own reads: for invariants, identities and the reset.
    pub looks: Duration,
}

impl RoundTrips {
    /// What a trial would need with no harness.
    pub fn floor(&self) -> Duration {
        self.requests + self.reset
    }
}

impl std::ops::AddAssign for RoundTrips {
    fn add_assign(&mut self, more: Self) {
        self.requests += more.requests;
        self.reset += more.reset;
        self.barriers += more.barriers;
        self.looks += more.looks;
    }
}

/// Adds the time that `work` takes to `sum`.
pub(super) async fn timed<T>(sum: &mut Duration, work: impl Future<Output = T>) -> T {
    let start = Instant::now();
    let result = work.await;
    *sum += start.elapsed();
    result
}
