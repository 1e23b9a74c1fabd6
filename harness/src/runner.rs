//! Runs trials of one strategy, each from the set-up.

use applyrace_reports::Recovery;

use crate::check::Outcome;
use crate::error::Result;
use crate::redact::Redactor;
use crate::search::{Scheduler, Trace};
use crate::server::Server;
use crate::stage::Stage;
use crate::trial::{Detail, Halt, Record, Spent, Trial};

pub(crate) struct Runner<'a> {
    pub(crate) stage: &'a Stage,
    pub(crate) server: &'a mut Server,
    pub(crate) client: &'a kube::Client,
    pub(crate) redactor: &'a mut Redactor,
}

/// A trial that is over.
pub(crate) struct Played {
    pub(crate) trace: Trace,
    /// Never [`Halt::Broken`], which is an error.
    pub(crate) ending: Result<Outcome, Halt>,
    pub(crate) recovery: Option<Recovery>,
    pub(crate) history: Vec<Record>,
    pub(crate) spent: Spent,
}

impl Runner<'_> {
    /// Recovery takes more applies, so it is tried only for a wrong end that `needs_recovery`.
    pub(crate) async fn play(
        &mut self,
        scheduler: &mut dyn Scheduler,
        detail: Detail,
        needs_recovery: impl Fn(&Outcome, &Trace) -> bool,
    ) -> Result<Played> {
        self.server.reset().await?;
        let mut trial = Trial::new(self.stage, self.server, self.client, self.redactor, detail);
        let ending = trial.play(scheduler).await;
        let recovery = match &ending {
            Ok(outcome) if outcome.class().is_wrong() && needs_recovery(outcome, &trial.trace) => {
                Some(trial.recover().await)
            }
            _ => None,
        };
        match (ending, recovery.transpose()) {
            (Err(Halt::Broken(error)), _) | (_, Err(Halt::Broken(error))) => Err(error),
            (ending, recovery) => Ok(Played {
                trace: trial.trace,
                ending,
                recovery: recovery.ok().flatten(),
                history: trial.history,
                spent: trial.spent,
            }),
        }
    }
}
