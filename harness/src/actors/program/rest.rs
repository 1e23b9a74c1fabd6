//! Waits until a program has sent all that it can.
//!
//! That is when its threads are asleep, and each operation that it is running has a request at the
//! gate. An operation that sleeps is waited for, so its next request can be put anywhere in the
//! order: a real delay makes a race rarer, and does not remove it.

use std::time::{Duration, Instant};

use super::roster::{Habit, Key};
use super::{Pace, Program, idle};
use crate::actors::{Attempt, Failure};
use crate::lobby::{Note, Wish};

/// Threads hand work to one another, so a single sweep can find each of them asleep in turn.
const CALM_SWEEPS: u32 = 3;
/// Stands in for the sweeps where there is no `/proc`.
const LULL: Duration = Duration::from_millis(100);
/// An informer looks at its cache every 100 ms, so a watcher may act a while after its event.
const WATCH_GRACE: Duration = Duration::from_millis(350);
/// The kubernetes provider sleeps for at most 10 seconds between two polls.
const POLL_PATIENCE: Duration = Duration::from_secs(15);
/// For a command with no request at all.
const COMMAND_PATIENCE: Duration = Duration::from_secs(60);

impl Program<'_, '_> {
    pub(super) async fn rest(&mut self) -> Attempt {
        let (mut last_news, mut calm, mut mark) = (Instant::now(), 0, None);
        let mut is_stirred = self.answered.is_empty();
        loop {
            let knocks: Vec<_> = std::iter::from_fn(|| self.knocks.try_recv().ok()).collect();
            let lines: Vec<_> = self.process.lines().collect();
            for line in &lines {
                is_stirred |= self.roster.read(line, &self.causes);
            }
            if !knocks.is_empty() {
                (last_news, calm) = (Instant::now(), 0);
                knocks.into_iter().for_each(|knock| self.receive(knock));
            }
            let has_requests = !self.fresh.is_empty() || self.parked > 0;
            if self.process.status().is_some()
                || (self.pace == Pace::Eager && has_requests)
                || (!is_stirred && self.has_carried_on())
            {
                return Ok(());
            }
            let moved =
                std::mem::replace(&mut mark, self.door.traffic().mark()) != mark || mark.is_none() || !lines.is_empty();
            let sweep = idle::is_asleep(self.process.id());
            let is_asleep = !moved && sweep.unwrap_or_else(|| self.has_lull(last_news));
            // The runtime of an idle program stirs now and then, but not twice in a row.
            if moved || (sweep == Some(false) && calm == 0) {
                last_news = Instant::now();
            }
            calm = if is_asleep { calm + 1 } else { 0 };
            if calm >= CALM_SWEEPS && self.is_accounted_for(last_news.elapsed())? {
                return Ok(());
            }
            // A sweep takes a core from the program, so it is rarer while the program works or sleeps.
            let pause = Duration::from_millis(match calm {
                0 if !moved => 6,
                0..CALM_SWEEPS => 1,
                _ => 20,
            });
            tokio::select! {
                biased;
                line = self.process.line() => {
                    calm = 0;
                    is_stirred |= line.is_some_and(|line| self.roster.read(&line, &self.causes));
                }
                Some(knock) = self.knocks.recv() => self.receive(knock),
                () = tokio::time::sleep(pause) => {}
            }
        }
    }

    /// Each resource that had a reply has sent its next request. None has ended, so none can have started.
    fn has_carried_on(&self) -> bool {
        let is_one_by_one =
            |key: &Key| self.roster.running.get(key).is_some_and(|operation| operation.habit == Habit::OneByOne);
        self.fresh.len() == self.answered.len()
            && self.answered.iter().all(is_one_by_one)
            && self.senders().iter().all(|key| self.answered.contains(key))
    }

    fn has_lull(&self, last_news: Instant) -> bool {
        self.thread
            .tell(Wish::Note(Note::Partial("this system does not tell when a program is idle, so a timer judged it")));
        last_news.elapsed() > LULL
    }

    fn is_accounted_for(&mut self, lull: Duration) -> Attempt<bool> {
        let (senders, is_watching) = (self.senders(), self.is_watching());
        let has_requests = !self.fresh.is_empty() || self.parked > 0;
        let mut is_accounted_for = true;
        for operation in self.roster.silent(&senders).filter(|operation| !operation.is_overdue) {
            operation.has_slept = true;
            match operation.habit {
                Habit::Any if is_watching && lull > WATCH_GRACE => {}
                Habit::Any if operation.label.is_empty() && lull > COMMAND_PATIENCE => {
                    return Err(Failure::Flaw(
                        "it never ends: it has been asleep for a minute with no request; make it finish by itself"
                            .to_owned(),
                    ));
                }
                Habit::OneByOne | Habit::Any if has_requests && lull > POLL_PATIENCE => {
                    operation.is_overdue = true;
                    self.thread.tell(Wish::Note(Note::Doubt(format!(
                        "\"{}\" sent nothing for 15 seconds, so the orders that wait for it were not tried",
                        operation.label
                    ))));
                }
                _ => is_accounted_for = false,
            }
        }
        Ok(is_accounted_for && (has_requests || is_watching))
    }
}
