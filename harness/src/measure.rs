//! Times trials beside their floors, for the benchmarks.

use std::ops::Range;
use std::time::{Duration, Instant};

use crate::actors::{Pace, Venue};
use crate::error::{Error, Result};
use crate::explore::{Explorer, Options, Search, Tally};
use crate::harness::Harness;
use crate::runner::Runner;
use crate::search::Random;
use crate::server::RoundTrips;
use crate::subject::Subject;
use crate::trial::{Detail, Trial};

/// What to time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probe {
    /// A random trial, with its reset.
    Trial,
    /// A whole exhaustive search.
    Search,
    /// The tool's apply of the saved plan, with each request passed on as it comes. The reset is not timed.
    BareApply,
    /// The same after a new plan, as `tofu apply` in a shell loop does it.
    PlanAndApply,
}

/// A sum over several runs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timing {
    /// The wall time.
    pub total: Duration,
    /// The part of it spent waiting for the API server.
    pub round_trips: RoundTrips,
    /// How many runs that was.
    pub runs: u32,
}

impl std::ops::AddAssign for Timing {
    fn add_assign(&mut self, more: Self) {
        self.total += more.total;
        self.round_trips += more.round_trips;
        self.runs += more.runs;
    }
}

impl Harness {
    /// Runs `probe` once for each seed. The set-up is not timed.
    pub async fn time(&mut self, subject: &Subject, probe: Probe, seeds: Range<u64>) -> Result<Timing> {
        let mut runner = self.rig.runner(subject).await?;
        let mut timing = Timing::default();
        for seed in seeds {
            if matches!(probe, Probe::BareApply | Probe::PlanAndApply) {
                runner.reset().await?;
            }
            runner.server.round_trips = RoundTrips::default();
            let start = Instant::now();
            match probe {
                Probe::Trial => {
                    let played = runner.play(&mut Random::new(0, seed), Detail::Outcome, &|_, _| false).await?;
                    played.ending.map_err(|halt| Error::Program(halt.to_string()))?;
                }
                Probe::Search => {
                    let options = &Options { search: Search::Exhaustive, ..Options::default() };
                    Explorer { runner: &mut runner, tally: &mut Tally::default(), options, on_trial: &mut |_| {} }
                        .explore()
                        .await?;
                }
                Probe::BareApply | Probe::PlanAndApply => apply(runner.borrowed(), probe).await?,
            }
            timing += Timing { total: start.elapsed(), round_trips: runner.server.round_trips, runs: 1 };
        }
        Ok(timing)
    }
}

async fn apply<'a>(runner: Runner<'a>, probe: Probe) -> Result<()> {
    let work = |venue: Venue<'a>| async move {
        let (terraform, thread) = (venue.terraform()?, &mut venue.thread_of_first_actor());
        if probe == Probe::PlanAndApply {
            terraform.save_plan(thread, "again", Vec::new(), Pace::Eager).await.ok()?;
        }
        terraform.apply(thread, terraform.first_plan()?, None, Pace::Eager).await.ok()
    };
    let applied = Trial::new(runner, Detail::Outcome).aside(work).await;
    applied.ok().flatten().ok_or_else(|| Error::Program("the apply that was being timed failed".to_owned()))
}
