//! Runs trials of one subject, each from the set-up.

use applyrace_reports::Recovery;
use futures::future::LocalBoxFuture;

use crate::actors::{Errors, Failure, Venue, Workshop};
use crate::check::Outcome;
use crate::error::Result;
use crate::redact::Redactor;
use crate::search::{Scheduler, Trace};
use crate::server::Server;
use crate::stage::Stage;
use crate::subject::Subject;
use crate::trial::{Account, Detail, Halt, Trial};

pub(crate) struct Runner<'a> {
    pub(crate) subject: &'a Subject,
    pub(crate) stage: &'a Stage,
    pub(crate) workshop: Option<&'a Workshop>,
    /// What the set-up has to say of any verdict.
    pub(crate) caveats: &'a [String],
    pub(crate) server: &'a mut Server,
    pub(crate) client: &'a kube::Client,
    pub(crate) redactor: &'a mut Redactor,
}

type NeedsRecovery<'a> = dyn Fn(&Outcome, &Trace) -> bool + 'a;

/// A trial that is over.
pub(crate) struct Played {
    pub(crate) account: Account,
    /// Never [`Halt::Broken`], which is an error.
    pub(crate) ending: Result<Outcome, Halt>,
    pub(crate) recovery: Option<Recovery>,
}

impl<'a> Runner<'a> {
    fn borrowed(&mut self) -> Runner<'_> {
        Runner { server: self.server, redactor: self.redactor, ..*self }
    }

    pub(crate) async fn reset(&mut self) -> Result<()> {
        self.server.reset().await?;
        self.workshop.iter().try_for_each(|workshop| workshop.reset(&self.subject.strategy))
    }

    /// Recovery takes more applies, so it is tried only for a wrong end that `needs_recovery`.
    /// The future is boxed so that it is compiled once, and not again in each caller.
    pub(crate) fn play<'p>(
        &'p mut self,
        scheduler: &'p mut dyn Scheduler,
        detail: Detail,
        needs_recovery: &'p NeedsRecovery<'p>,
    ) -> LocalBoxFuture<'p, Result<Played>> {
        Box::pin(self.play_unboxed(scheduler, detail, needs_recovery))
    }

    async fn play_unboxed(
        &mut self,
        scheduler: &mut dyn Scheduler,
        detail: Detail,
        needs_recovery: &NeedsRecovery<'_>,
    ) -> Result<Played> {
        self.reset().await?;
        // Beside a real program the history costs nothing, and saves a replay.
        let detail = if self.workshop.is_some() { Detail::History } else { detail };
        let mut trial = Trial::new(self.borrowed(), detail);
        let ending = trial.play(scheduler).await;
        let recovery = match &ending {
            Ok(outcome) if outcome.class().is_wrong() && needs_recovery(outcome, &trial.account.trace) => {
                Some(trial.recover().await)
            }
            _ => None,
        };
        match (ending, recovery.transpose()) {
            (Err(Halt::Broken(error)), _) | (_, Err(Halt::Broken(error))) => Err(error),
            (ending, recovery) => Ok(Played { account: trial.account, ending, recovery: recovery.ok().flatten() }),
        }
    }

    /// Runs something outside any trial. What it writes stays.
    pub(crate) async fn prepare<T: 'a, F: Future<Output = Result<T, Errors>> + 'a>(
        self,
        work: impl FnOnce(Venue<'a>) -> F,
    ) -> Result<Result<T, Errors>> {
        let mut trial = Trial::new(self, Detail::Outcome);
        let ended = trial.aside(work).await;
        trial.into_server().keep().await?;
        match ended {
            Ok(result) => Ok(result),
            Err(Halt::Broken(error)) => Err(error),
            Err(halt) => Ok(Err(vec![(String::new(), Failure::Flaw(halt.to_string()))])),
        }
    }
}
