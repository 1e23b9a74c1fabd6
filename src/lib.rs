//! Reproduces ordering bugs in infrastructure applies, on a real Kubernetes control plane.
//!
//! This is the whole of the stable Rust interface. The `applyrace-*` crates are its parts.
//!
//! ```no_run
//! use applyrace::{Harness, Verdict};
//!
//! # async fn example() -> Result<(), applyrace::Error> {
//! let mut harness = Harness::start().await?;
//! let result = harness.judge("aws-auth-migration", "moved", &[]).await?;
//! assert_eq!(result.verdict(), Verdict::Survives, "{result}");
//! # Ok(())
//! # }
//! ```

use std::fmt;

use applyrace_harness::{Judgement, Options, TestCase};
use applyrace_k3s::ClusterChoice;
pub use applyrace_model::Verdict;
use applyrace_model::{Place, Settings};
use applyrace_programs::Programs;
use applyrace_reports::{Row, terminal};
use applyrace_scenarios::{Scenario, ScenarioOrigin};

/// A wrong scenario, or a failure of the harness. Its text names the cause and the way out.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(applyrace_harness::Error);

/// A control plane of its own, which goes when this is dropped. It needs a Tokio runtime.
pub struct Harness {
    inner: applyrace_harness::Harness,
    options: Options,
}

impl Harness {
    /// Starts the platform's default control plane: local processes on Linux x86-64, and k3s elsewhere.
    pub async fn start() -> Result<Self, Error> {
        let inner =
            applyrace_harness::Harness::start(&ClusterChoice::default(), &Programs::new()).await.map_err(Error)?;
        Ok(Self { inner, options: Options::default() })
    }

    /// Sets the seed of the random trials. It is 0 until then, so a test does the same every time.
    pub fn set_seed(&mut self, seed: u64) {
        self.options.seed = seed;
    }

    /// Does what `applyrace run SCENARIO --strategy STRATEGY --set KEY=VALUE` does.
    /// `scenario` is a built-in name or a file's path.
    pub async fn judge(&mut self, scenario: &str, strategy: &str, settings: &[(&str, &str)]) -> Result<Judged, Error> {
        let input = |error: applyrace_model::Error| Error(error.into());
        let settings: Settings = settings.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
        let strategy = Scenario::load(ScenarioOrigin::of(scenario))
            .and_then(|found| found.strategy(strategy, &settings))
            .map_err(input)?;
        if let Some(key) = settings.keys().find(|key| !strategy.settings.contains_key(*key)) {
            let help = applyrace_model::did_you_mean(key, strategy.spec.params.keys());
            return Err(input(Place::file(scenario).error(format!("unknown parameter `{key}`"), help)));
        }
        match self
            .inner
            .judge(&TestCase::new(strategy), &self.options, &mut |_| {}, Box::pin(std::future::pending()))
            .await
        {
            Judgement { error: Some(error), .. } => Err(Error(error)),
            Judgement { row, .. } => Ok(Judged(row)),
        }
    }
}

/// The verdict on one strategy. It displays as the command shows it, with the cause of a failure.
#[derive(Clone, Debug)]
pub struct Judged(Row);

impl Judged {
    /// What the orders tried say.
    pub fn verdict(&self) -> Verdict {
        self.0.verdict
    }

    /// Whether every order was tried.
    pub fn is_exhaustive(&self) -> bool {
        self.0.exhaustive
    }

    /// How many distinct orders were tried.
    pub fn orders(&self) -> u64 {
        self.0.orders
    }

    /// How many of them end wrong.
    pub fn failing_orders(&self) -> u64 {
        self.0.failing_orders
    }

    /// What the verdict does not cover.
    pub fn caveats(&self) -> &[String] {
        &self.0.caveats
    }
}

impl fmt::Display for Judged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&terminal::scenario(std::slice::from_ref(&self.0), "".as_ref()))
    }
}
