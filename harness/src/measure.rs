//! Times trials beside their floors, for the benchmarks.

use std::ops::Range;
use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::error::{Error, Result, io};
use crate::explore::{Explorer, Options, Search, Tally};
use crate::harness::Harness;
use crate::runner::Runner;
use crate::search::Random;
use crate::server::{RoundTrips, Written};
use crate::subject::Subject;
use crate::trial::Detail;

const APPLY_DEADLINE: Duration = Duration::from_secs(120);

/// What to time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probe {
    /// A random trial, with its reset.
    Trial,
    /// A whole exhaustive search.
    Search,
    /// The tool's apply of the saved plan, straight to the server. The reset is not timed.
    BareApply,
    /// The same with no saved plan, as `tofu apply` in a shell loop does it.
    PlanAndApply,
}

/// A sum over several runs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timing {
    /// The wall time.
    pub total: Duration,
    /// The part of it that the harness spent waiting for the API server.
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
        let kubeconfig = self.cluster.kubeconfig();
        let mut runner = self.rig.runner(subject).await?;
        let mut timing = Timing::default();
        for seed in seeds {
            timing += match probe {
                Probe::Trial => trial(&mut runner, seed).await?,
                Probe::Search => search(&mut runner).await?,
                Probe::BareApply | Probe::PlanAndApply => {
                    // The gate will not see the apply, so a trial shows which objects the reset must put back.
                    trial(&mut runner, seed).await?;
                    bare_apply(&mut runner, kubeconfig.as_deref(), probe).await?
                }
            };
        }
        Ok(timing)
    }
}

async fn timing(runner: &mut Runner<'_>, work: impl AsyncFnOnce(&mut Runner<'_>) -> Result<()>) -> Result<Timing> {
    runner.server.round_trips = RoundTrips::default();
    let start = Instant::now();
    work(runner).await?;
    Ok(Timing { total: start.elapsed(), round_trips: runner.server.round_trips, runs: 1 })
}

async fn trial(runner: &mut Runner<'_>, seed: u64) -> Result<Timing> {
    timing(runner, async |runner| {
        let played = runner.play(&mut Random::new(0, seed), Detail::Outcome, &|_, _| false).await?;
        played.ending.map(drop).map_err(|halt| Error::Program(halt.to_string()))
    })
    .await
}

async fn search(runner: &mut Runner<'_>) -> Result<Timing> {
    let options = &Options { search: Search::Exhaustive, ..Options::default() };
    timing(runner, async |runner| {
        Explorer { runner, tally: &mut Tally::default(), options, on_trial: &mut |_| {} }.explore().await
    })
    .await
}

async fn bare_apply(runner: &mut Runner<'_>, kubeconfig: Option<&str>, probe: Probe) -> Result<Timing> {
    let failed = |why: &str| Error::Program(format!("the bare apply {why}"));
    let terraform = runner.workshop.and_then(|workshop| workshop.terraform.as_ref());
    let (terraform, kubeconfig) = terraform.zip(kubeconfig).ok_or_else(|| failed("needs a twin on a local cluster"))?;
    let file = terraform.sandbox.dir().join("bare-kubeconfig");
    std::fs::write(&file, kubeconfig).map_err(io("write a kubeconfig"))?;
    let mut command = terraform.after.command();
    command.env("KUBE_CONFIG_PATH", file).stdout(Stdio::null()).kill_on_drop(true);
    command.args(["apply", "-json", "-lock=false", "-backup=-", "-auto-approve"]);
    command.args(terraform.first_plan().filter(|_| probe == Probe::BareApply).map(|planned| planned.file.clone()));

    let written = runner.server.touched();
    runner.reset().await?;
    let timing = timing(runner, async |_| {
        let status = tokio::time::timeout(APPLY_DEADLINE, command.status()).await.map_err(|_| failed("never ends"))?;
        if status.map_err(io("run the bare apply"))?.success() { Ok(()) } else { Err(failed("failed")) }
    })
    .await?;
    for target in &written {
        runner.server.after_write(target, Written::Unknown).await?;
    }
    Ok(timing)
}
