//! Which resources had a part in a wrong end, for the search for a fix.

use super::Example;
use super::shrink::Need;
use crate::history::Record;
use crate::search::StepId;

/// Each is the address of a resource.
#[derive(Clone, Debug, Default)]
pub struct Culprits {
    /// The pairs of resources whose order decides the end. The first of each pair went first.
    pub pairs: Vec<(String, String)>,
    /// The resources of those pairs, and the ones that failed or wrote what is wrong.
    pub all: Vec<String>,
    /// The resources whose operations failed.
    pub failed: Vec<String>,
    /// The name of what does not hold, with each that wrote something that it looks at.
    pub breakers: Vec<(String, String)>,
}

impl Culprits {
    pub(super) fn of(Example { history, outcome, .. }: &Example, needs: &[Need]) -> Self {
        let address = |record: &Record| record.origin.as_ref().map(|label| label.address.clone());
        let of_step = |id: &StepId| history.race().iter().find(|record| record.event.step.id == *id).and_then(address);
        let pair = |need: &Need| match need {
            Need::Order(first, second) => of_step(first).zip(of_step(second)),
            Need::Threshold { .. } | Need::InjectedFault(..) => None,
        };
        let mut culprits = Self { pairs: needs.iter().filter_map(pair).collect(), ..Self::default() };
        let writes = || history.race().iter().filter(|record| record.exchange.as_ref().is_some_and(|it| it.is_write));
        for breach in outcome.broken.iter().chain(&outcome.losses).chain(outcome.outages.iter().map(|it| &it.breach)) {
            let causes = writes().filter(|record| record.event.step.footprint.conflicts_with(&breach.concerns));
            culprits.breakers.extend(causes.filter_map(address).map(|address| (breach.name.clone(), address)));
        }
        let failed: Vec<&String> = outcome.errors.iter().map(|failed| &failed.operation).collect();
        let of_failed: Vec<&Record> =
            history.race().iter().filter(|it| address(it).is_some_and(|it| failed.contains(&&it))).collect();
        let meets_one = |record: &&Record| {
            of_failed.iter().any(|it| it.event.step.footprint.conflicts_with(&record.event.step.footprint))
        };
        let paired = culprits.pairs.iter().flat_map(|(first, second)| [first, second]);
        let named = paired.chain(failed.iter().copied()).chain(culprits.breakers.iter().map(|(_, it)| it)).cloned();
        for address in named.chain(writes().filter(meets_one).filter_map(address)) {
            if !culprits.all.contains(&address) {
                culprits.all.push(address);
            }
        }
        Self { failed: failed.into_iter().cloned().collect(), ..culprits }
    }
}
