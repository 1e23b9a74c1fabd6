//! Compares what the orders leave behind. Two that each look right, and end with different objects, are a race.
//!
//! A time or a random value differs between any two runs. So before a difference counts, both orders are run again
//! in turn, and a field that changes within one order is put down to chance.

use std::rc::Rc;

use super::SearchProblem;
use super::tally::{Example, Tally, TrialSource};
use crate::error::Result;
use crate::history::{Class, EndState, Reference};
use crate::search::{Guided, Trace};
use crate::trial::{Runner, TrialResult};

/// A coin that is tossed in every run passes for a difference once in 500 times. A time never does, as each run of
/// one order lies between two of the other.
const ROUNDS: u32 = 4;
const CONFIRMATIONS: u32 = 2;

/// A trial that nothing is wrong with by itself.
#[derive(Clone)]
pub(super) struct PassedTrial {
    /// The order of the first trial that had this end.
    pub(super) trace: Rc<Trace>,
    pub(super) end: Rc<EndState>,
    pub(super) order: u64,
    pub(super) source: TrialSource,
    pub(super) has_fault: bool,
}

/// The first of the fullest, among those that no fault struck if there are any.
pub(super) fn best(all: &[PassedTrial]) -> Option<&PassedTrial> {
    all.iter().rev().max_by_key(|ended| (!ended.has_fault, ended.end.gain()))
}

pub(super) async fn confirm(runner: &mut Runner<'_>, tally: &mut Tally) -> Result<()> {
    let Some(best) = best(&tally.ends).cloned() else { return Ok(()) };
    for _ in 0..CONFIRMATIONS {
        tally.replays += 1;
        let again = runner.run(&mut Guided::along(&best.trace), &|_, _| false).await?;
        if let Ok(outcome) = again.ending
            && let Some(end) = outcome.end
        {
            tally.chance.learn(&best.end, &end);
        }
    }
    Ok(())
}

pub(super) async fn compare(runner: &mut Runner<'_>, tally: &mut Tally) -> Result<()> {
    let all = tally.ends.clone();
    let Some(fullest) = best(&all) else { return Ok(()) };
    let mut rounds = vec![0; all.len()];
    let other = loop {
        let Some(index) = all.iter().position(|ended| !tally.chance.explains_all(&fullest.end, &ended.end)) else {
            return Ok(());
        };
        if rounds[index] == ROUNDS {
            break &all[index];
        }
        rounds[index] += 1;
        for ended in [fullest, &all[index]] {
            tally.replays += 1;
            match runner.run(&mut Guided::along(&ended.trace), &|_, _| false).await?.ending.map(|outcome| outcome.end) {
                Ok(Some(again)) => tally.chance.learn(&ended.end, &again),
                _ => {
                    tally.doubt(SearchProblem::TwoEndings);
                    return Ok(());
                }
            }
        }
    };
    let wrong: Vec<&PassedTrial> =
        all.iter().filter(|ended| !tally.chance.explains_all(&fullest.end, &ended.end)).collect();
    runner.experiment.reference =
        Some(Reference { trace: Trace::clone(&fullest.trace), end: fullest.end.clone(), chance: tally.chance.clone() });
    tally.replays += 1;
    match runner.run(&mut Guided::along(&other.trace), &|_, _| true).await? {
        TrialResult { trace, history, recovery, ending: Ok(outcome) } if outcome.class() == Class::Silent => {
            tally.condemn(&wrong, &fullest.trace, Example { trace, outcome, recovery, history });
        }
        _ => {
            runner.experiment.reference = None;
            tally.doubt(SearchProblem::TwoEndings);
        }
    }
    Ok(())
}
