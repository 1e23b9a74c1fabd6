//! Takes each trial through its phases, from the same start.

use applyrace_reports::Recovery;
use futures::future::LocalBoxFuture;
use tracing::{Instrument, info, info_span};

use super::{Experiment, Trial};
use crate::api::Apis;
use crate::error::Result;
use crate::history::{Failure, Halt, History, Outcome, Phase};
use crate::search::{Scheduler, Trace};

/// Runs an experiment's trials, one at a time.
pub struct Runner<'a> {
    /// What the trials are made of.
    pub experiment: &'a mut Experiment,
    pub(crate) apis: Apis<'a>,
    trials: u64,
}

type NeedsRecovery<'a> = dyn Fn(&Outcome, &Trace) -> bool + 'a;

/// A trial that is over.
pub struct TrialResult {
    /// The order of its steps.
    pub trace: Trace,
    /// All that happened in it.
    pub history: History,
    /// Never [`Halt::Broken`], which is an error.
    pub ending: Result<Outcome, Halt>,
    /// What a further apply did, if one was tried.
    pub recovery: Option<Recovery>,
}

impl<'a> Runner<'a> {
    /// A runner that has run no trial yet.
    pub fn new(experiment: &'a mut Experiment, apis: Apis<'a>) -> Self {
        Self { experiment, apis, trials: 0 }
    }

    /// Goes back to where every trial starts.
    pub async fn reset(&mut self) -> Result<()> {
        let mut set_up = Vec::new();
        for api in self.apis.iter_mut() {
            set_up.extend(api.restore().await?);
        }
        for filter in &mut self.experiment.filters {
            filter.reset();
        }
        self.experiment.actors.iter().try_for_each(|actor| actor.reset(&set_up))
    }

    /// Lets the actors prepare, and keeps what they write. What went wrong is among the history's failures.
    pub fn prepare(&mut self) -> LocalBoxFuture<'_, Result<History>> {
        Box::pin(async move {
            self.reset().await?;
            let mut trial = Trial::new(self.experiment, self.apis.reborrow());
            let ended = trial.run_unscheduled(Phase::Prepare, ..).instrument(info_span!("prepare")).await;
            let mut history = trial.into_history();
            for api in self.apis.iter_mut() {
                api.snapshot().await?;
            }
            match ended {
                Ok(()) => {}
                Err(Halt::Broken(error)) => return Err(error),
                Err(halt) => history.failures.push(vec![Failure::HarnessError(halt.reason()).into()]),
            }
            Ok(history)
        })
    }

    /// Recovery takes more applies, so it is tried only for a wrong end that `needs_recovery`.
    /// The future is boxed so that it is compiled once, and not again in each caller.
    pub fn run<'r>(
        &'r mut self,
        scheduler: &'r mut dyn Scheduler,
        needs_recovery: &'r NeedsRecovery<'r>,
    ) -> LocalBoxFuture<'r, Result<TrialResult>> {
        self.trials += 1;
        let span = info_span!("trial", number = self.trials);
        Box::pin(self.run_phases(scheduler, needs_recovery).instrument(span))
    }

    async fn run_phases(
        &mut self,
        scheduler: &mut dyn Scheduler,
        needs_recovery: &NeedsRecovery<'_>,
    ) -> Result<TrialResult> {
        self.reset().await?;
        let mut trial = Trial::new(self.experiment, self.apis.reborrow());
        let ending = match trial.race(scheduler).await {
            Ok(()) => trial.judge().await,
            Err(halt) => Err(halt),
        };
        let trace = trial.history.trace();
        let recovered = match &ending {
            Ok(outcome) if outcome.class().is_wrong() && needs_recovery(outcome, &trace) => Some(trial.recover().await),
            _ => None,
        };
        let (ending, recovery) = match (ending, recovered) {
            (Err(Halt::Broken(error)), _) | (_, Some(Err(Halt::Broken(error)))) => return Err(error),
            (ending, Some(Ok(outcome))) if !outcome.class().is_wrong() => (ending, Some(Recovery::Reapply)),
            (ending, recovered) => (ending, recovered.map(|_| Recovery::Stuck)),
        };
        let class = ending.as_ref().ok().map(|outcome| tracing::field::debug(outcome.class()));
        info!(steps = trace.events.len(), class, recovery = recovery.map(tracing::field::debug), "ended");
        Ok(TrialResult { trace, history: trial.into_history(), ending, recovery })
    }
}
