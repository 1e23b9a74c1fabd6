//! Times trials beside their floors, for the benchmarks.

use std::process::Stdio;
use std::time::{Duration, Instant};

use applyrace_engine::error::Error as EngineError;
use applyrace_engine::error::io;
use applyrace_engine::explore::{Explorer, Options, Search, Tally};
use applyrace_engine::search::Random;
use applyrace_engine::trial::Runner;
use applyrace_kubernetes::api::{Kubernetes, RoundTrips};

use crate::error::{Error, Result};
use crate::setup::{Prepared, Setup};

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

pub(super) struct Stopwatch<'a> {
    pub(super) prepared: &'a mut Prepared,
    pub(super) setup: &'a mut Setup,
    /// Leads straight to the server.
    pub(super) kubeconfig: Option<String>,
}

impl Stopwatch<'_> {
    pub(super) async fn time(&mut self, probe: Probe, seed: u64) -> Result<Timing> {
        match probe {
            Probe::Trial => self.trial(seed).await,
            Probe::Search => self.search().await,
            Probe::BareApply | Probe::PlanAndApply => {
                // The gate will not see the apply, so a trial shows which objects the reset must put back.
                self.trial(seed).await?;
                self.bare_apply(probe).await
            }
        }
    }

    fn kubernetes(&mut self) -> Result<&mut Kubernetes> {
        self.setup.kubernetes.as_mut().ok_or_else(|| EngineError::Server("it has not been started".to_owned()).into())
    }

    fn runner(&mut self) -> Runner<'_> {
        Runner::new(&mut self.prepared.experiment, self.setup.apis())
    }

    async fn timing(&mut self, work: impl AsyncFnOnce(&mut Runner<'_>) -> Result<()>) -> Result<Timing> {
        self.kubernetes()?.take_round_trips();
        let start = Instant::now();
        work(&mut self.runner()).await?;
        Ok(Timing { total: start.elapsed(), round_trips: self.kubernetes()?.take_round_trips(), runs: 1 })
    }

    async fn trial(&mut self, seed: u64) -> Result<Timing> {
        self.timing(async |runner| {
            let result = runner.run(&mut Random::new(0, seed), &|_, _| false).await?;
            result.ending.map(drop).map_err(|halt| Error::Program(halt.to_string()))
        })
        .await
    }

    async fn search(&mut self) -> Result<Timing> {
        let options = &Options { search: Search::Exhaustive, ..Options::default() };
        self.timing(async |runner| {
            Ok(Explorer {
                runner,
                tally: &mut Tally::default(),
                helpers: Default::default(),
                options,
                on_progress: &mut |_| {},
            }
            .explore()
            .await?)
        })
        .await
    }

    async fn bare_apply(&mut self, probe: Probe) -> Result<Timing> {
        let failed = |why: &str| Error::Program(format!("the bare apply {why}"));
        let needs = self.prepared.terraform.as_ref().zip(self.kubeconfig.as_ref());
        let (terraform, kubeconfig) = needs.ok_or_else(|| failed("needs a twin on a local cluster"))?;
        let mut command = terraform.bare_command(kubeconfig)?;
        command.stdout(Stdio::null()).kill_on_drop(true);
        command.args(["apply", "-json", "-lock=false", "-backup=-", "-auto-approve"]);
        if probe == Probe::BareApply
            && let Some(planned) = terraform.first_plan()
        {
            command.arg(&planned.file);
        }

        let written = self.kubernetes()?.touched();
        self.runner().reset().await?;
        let apply = async |_: &mut Runner<'_>| {
            let status =
                tokio::time::timeout(APPLY_DEADLINE, command.status()).await.map_err(|_| failed("never ends"))?;
            if status.map_err(io("run the bare apply"))?.success() { Ok(()) } else { Err(failed("failed")) }
        };
        let timing = self.timing(apply).await?;
        self.kubernetes()?.touch(&written).await?;
        Ok(timing)
    }
}
