//! Finds what a change is applied on top of, where its base is broken. Many a pull request mends what the last one
//! broke. A configuration that no tool can plan was never applied, so the state is still that of an earlier commit.

use applyrace_model::Caveat;

use super::Harness;
use super::scoping::{Race, RaceControls, race_in_scope};
use crate::error::Error;
use crate::setup::TestCase;

/// How many broken commits in a row are passed over.
const MOST_COMMITS: usize = 5;

/// Races a change. In a review, it goes back from a broken base to the last commit that may have been applied.
pub(super) async fn race(harness: &mut Harness, test_case: &TestCase, watch: &mut RaceControls<'_, '_>) -> Race {
    let first = Box::pin(race_in_scope(harness, test_case, watch)).await;
    let Some(change) = test_case.change.as_deref().filter(|change| change.root.is_some()) else { return first };
    let (mut before, mut broken) = (change.before.clone(), broken_module(&first));
    for _ in 0..MOST_COMMITS {
        let Some(module) = broken else { break };
        let Some((earlier, commit)) = before.before_the_last_change_of(&module).await else { break };
        let caveat = Caveat::Assumed(format!(
            "the state is that of commit {commit:.12}, as the base cannot be planned and so was never applied"
        ));
        let race = Box::pin(race_in_scope(harness, &test_case.starting_from(earlier.clone(), caveat), watch)).await;
        (before, broken) = (earlier, broken_module(&race));
        if broken.is_none() {
            return race;
        }
    }
    first
}

fn broken_module(race: &Race) -> Option<std::path::PathBuf> {
    let Some(Error::NeverApplied { file, .. }) = &race.judgement.error else { return None };
    Some(file.parent()?.to_owned())
}
