//! Finds what a change is applied on top of, where its base is broken. Many a pull request mends what the last one
//! broke. What no tool can plan, or no cloud accepts, was never applied, so the state is still that of an earlier commit.

use std::path::PathBuf;

use applyrace_model::{Caveat, Verdict};

use super::scoping::{Race, RaceControls, race_in_scope};
use super::{Harness, failed_base};
use crate::error::Error;
use crate::setup::TestCase;

/// How many broken commits in a row are passed over.
const MOST_COMMITS: usize = 5;

struct BrokenModule {
    dir: PathBuf,
    /// Why it was never applied.
    cause: String,
}

/// Races a change. In a review, it goes back from a broken base to the last commit that may have been applied.
pub(super) async fn race(harness: &mut Harness, test_case: &TestCase, watch: &mut RaceControls<'_, '_>) -> Race {
    let mut first = Box::pin(race_in_scope(harness, test_case, watch)).await;
    let Some(change) = test_case.change.as_deref().filter(|change| change.root.is_some()) else { return first };
    let (mut before, mut broken) = (change.before.clone(), broken_module(&first));
    for _ in 0..MOST_COMMITS {
        let Some(BrokenModule { dir, cause }) = broken else { break };
        let Some((earlier, commit)) = before.before_the_last_change_of(&dir).await else { break };
        let caveat = Caveat::Assumed(format!("the state is that of commit {commit:.12}, as {cause}"));
        let race = Box::pin(race_in_scope(harness, &test_case.starting_from(earlier.clone(), caveat), watch)).await;
        (before, broken) = (earlier, broken_module(&race));
        if broken.is_none() {
            return race;
        }
    }
    Box::pin(failed_base::take_back_blame(harness, &mut first, watch)).await;
    first
}

fn broken_module(race: &Race) -> Option<BrokenModule> {
    if let Some(Error::NeverApplied { file, .. }) = &race.judgement.error {
        let cause = "the base cannot be planned and so was never applied".to_owned();
        return Some(BrokenModule { dir: file.parent()?.to_owned(), cause });
    } else if race.judgement.row.verdict != Verdict::Inconclusive {
        return None;
    }
    let findings = &race.test_case.scoping.as_ref()?.dry.findings;
    let address = findings.never_created.as_ref()?;
    let cause = format!("the cloud refuses to create {address} as the base has it");
    Some(BrokenModule { dir: findings.declarations.get(address)?.file.parent()?.to_owned(), cause })
}
