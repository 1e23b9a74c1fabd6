//! Times trials beside their floors, for the benchmarks.

use std::time::{Duration, Instant};

use crate::actors::{Pace, Venue};
use crate::error::{Error, Result};
use crate::explore::{Explorer, Options, Search, Tally};
use crate::harness::Harness;
use crate::runner::Runner;
use crate::search::Random;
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
    /// The part of it spent in the round trips of the trials' own requests and of the resets' writes.
    pub floor: Duration,
}

impl Harness {
    /// Runs `probe` so many times. The set-up is not timed.
    pub async fn time(&mut self, subject: &Subject, probe: Probe, runs: u64) -> Result<Timing> {
        let mut runner = self.rig.runner(subject).await?;
        let mut timing = Timing::default();
        for run in 0..runs {
            if matches!(probe, Probe::BareApply | Probe::PlanAndApply) {
                runner.reset().await?;
            }
            let (start, floor) = (Instant::now(), runner.server.floor);
            match probe {
                Probe::Trial => {
                    let played = runner.play(&mut Random::new(0, run), Detail::Outcome, &|_, _| false).await?;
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
            timing.total += start.elapsed();
            timing.floor += runner.server.floor - floor;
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
