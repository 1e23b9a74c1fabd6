//! Races the candidate fixes of a change, each from the start that the change itself had.

use std::pin::Pin;

use applyrace_engine::explore::{Activity, Options, Progress, Search};
use futures::future::FusedFuture;

use super::{Harness, Judgement};
use crate::fix::{Evidence, FixSearch};
use crate::setup::TestCase;

/// Where a change took more trials than this, a candidate is dropped at its first wrong end.
const FEW_TRIALS: u64 = 30;

pub(super) async fn fix(
    harness: &mut Harness,
    test_case: &TestCase,
    judgement: &mut Judgement,
    evidence: Evidence,
    options: &Options,
    on_progress: &mut dyn FnMut(Progress),
    mut interrupt: Pin<&mut dyn FusedFuture<Output = ()>>,
) {
    let Some(mut search) = FixSearch::new(test_case, judgement.row.verdict, evidence, harness.setup.redactor.clone())
    else {
        return;
    };
    let fail_fast = options.fail_fast || judgement.row.trials > FEW_TRIALS;
    let options = Options { search: Search::Exhaustive, trials: options.trials, fail_fast, ..Options::default() };
    let mut stop = None;
    while let Some(candidate) = search.next() {
        let (amended, activity) = (test_case.amended(candidate.amendment.clone()), Activity::Fixing(search.raced));
        let show = &mut |progress| on_progress(Progress { activity, ..progress });
        let (Judgement { row, error, .. }, evidence) = harness.race(&amended, &options, show, interrupt.as_mut()).await;
        match error {
            _ if interrupt.is_terminated() => stop = Some("the run was interrupted".to_owned()),
            Some(error) if error.is_of_the_change() => search.learn_refusal(&candidate, &error),
            Some(error) => (stop, judgement.error) = (Some(error.reason().to_string()), Some(error)),
            None => search.learn(candidate, &row, &evidence),
        }
        if stop.is_some() {
            break;
        }
    }
    judgement.row.fix = Some(search.finish(stop));
}
