//! Looks for a fix of a change: says which candidate to race next, and what each race has shown.

mod handover;
mod intent;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::rc::Rc;

use applyrace_engine::explore::Culprits;
use applyrace_engine::history::{FailedOperation, Redactor, Reference};
use applyrace_model::Verdict;
use applyrace_reports::{Fix, Form, Offer, Rejected, Row};
use applyrace_terraform::fix::{FixObstacle, Remedy, Suspects, candidates, edits, summary};

use self::handover::Handover;
use crate::actors::terraform::SavedPlan;
use crate::error::Error;
use crate::setup::{Amendment, TestCase};

const MAX_CANDIDATES: usize = 40;

/// What the race of a change has shown, besides its row.
#[derive(Default)]
pub(crate) struct Evidence {
    pub(crate) plan: Option<Rc<SavedPlan>>,
    pub(crate) culprits: Culprits,
    pub(crate) right_end: Option<Reference>,
    /// The errors of the worst order.
    pub(crate) errors: Vec<FailedOperation>,
    /// The addresses that the plan after the worst order would change.
    pub(crate) unsettled: BTreeSet<String>,
    /// The addresses that the emulator has got wrong.
    pub(crate) gaps: BTreeSet<String>,
}

pub(crate) struct Candidate {
    pub(crate) amendment: Amendment,
    remedies: Vec<Remedy>,
    /// The same, with the user's addresses.
    own: Vec<Remedy>,
    /// The failures that it is meant to mend.
    aims: Vec<Culprits>,
    handover: Handover,
}

/// The least is the best: `survives`, then a patch, then the fewest blocks.
type Rank = (bool, bool, usize);

impl Candidate {
    fn rank(&self, verdict: Verdict) -> Rank {
        (verdict != Verdict::Survives, self.handover.form == Form::Commands, self.amendment.edits.len())
    }

    /// Whether these are of a failure that it was not meant to mend.
    fn leaves_another_race(&self, culprits: &Culprits) -> bool {
        let pairs = || self.aims.iter().flat_map(|aim| &aim.pairs);
        let is_known = |(a, b): &(String, String)| pairs().any(|(c, d)| (a, b) == (c, d) || (a, b) == (d, c));
        let is_touched = |address: &String| self.own.iter().any(|remedy| remedy.addresses().contains(&address));
        match &culprits.pairs[..] {
            [] => culprits.all.iter().any(|it| !is_touched(it) && self.aims.iter().all(|aim| !aim.all.contains(it))),
            pairs => !pairs.iter().any(|pair| is_known(pair) || is_touched(&pair.0) && is_touched(&pair.1)),
        }
    }
}

pub(crate) struct FixSearch<'s> {
    test_case: &'s TestCase,
    verdict: Verdict,
    plan: Rc<SavedPlan>,
    original: Evidence,
    redactor: Redactor,
    waiting: Vec<Candidate>,
    proposed: Vec<Vec<Remedy>>,
    pub(crate) raced: usize,
    best: Option<(Rank, Offer)>,
    rejected: Vec<Rejected>,
}

impl<'s> FixSearch<'s> {
    /// `None` if the test case is no change, or has nothing to mend.
    pub(crate) fn new(
        test_case: &'s TestCase,
        verdict: Verdict,
        original: Evidence,
        redactor: Redactor,
    ) -> Option<Self> {
        let is_wrong = matches!(verdict, Verdict::Degraded | Verdict::Flaky | Verdict::Fails);
        if !is_wrong || test_case.change.is_none() {
            return None;
        }
        let plan = original.plan.clone()?;
        let (culprits, (waiting, proposed, raced, best, rejected)) = (original.culprits.clone(), Default::default());
        let mut search =
            Self { test_case, verdict, plan, original, redactor, waiting, proposed, raced, best, rejected };
        search.propose(&[], vec![culprits]);
        Some(search)
    }

    /// The user's own address for one in the plan that is raced.
    fn name(&self, address: &str) -> String {
        self.test_case.change.iter().find_map(|change| change.names.get(address)).map_or(address, |it| it).to_owned()
    }

    /// `own` have the user's addresses.
    fn summary(&self, own: &[Remedy]) -> String {
        self.redactor.clean_names(&summary(own))
    }

    fn reject(&mut self, own: &[Remedy], reason: &str) {
        let reason = self.redactor.clean(reason.lines().next().unwrap_or_default());
        self.rejected.push(Rejected { summary: self.summary(own), reason });
    }

    /// Adds the candidates for the last of `aims`, each on top of `base`.
    fn propose(&mut self, base: &[Remedy], aims: Vec<Culprits>) {
        let Some(Culprits { pairs, all, failed, .. }) = aims.last() else { return };
        // Steps have the user's addresses, and a slice has two resources for one that is replaced.
        let raced = |address: &String| {
            let mut changes = self.plan.plan.changes().iter().rev().map(|change| &change.address);
            changes.find(|it| self.name(it) == *address).unwrap_or(address).clone()
        };
        let pairs = pairs.iter().map(|(early, late)| (raced(early), raced(late))).collect();
        let [all, failed] = [all, failed].map(|addresses| addresses.iter().map(raced).collect());
        for added in candidates(&self.plan.plan, &Suspects { pairs, all, failed }) {
            let remedies: Vec<Remedy> =
                base.iter().chain(added.iter().filter(|it| !base.contains(it))).cloned().collect();
            let first =
                remedies.iter().filter_map(|it| if let Remedy::ApplyFirst(it) = it { Some(it.clone()) } else { None });
            let first: Vec<String> = first.collect();
            if self.proposed.contains(&remedies) || !first.is_empty() && !base.is_empty() {
                continue;
            }
            self.proposed.push(remedies.clone());
            let own: Vec<Remedy> = remedies.iter().map(|remedy| remedy.renamed(|it| self.name(it))).collect();
            let handover = Handover::of(self.test_case, &self.plan.plan, &own, &self.redactor);
            match handover.and_then(|handover| Ok((handover, edits(&self.plan.plan, &remedies)?))) {
                Ok((handover, edits)) => {
                    let amendment = Amendment { edits, first };
                    self.waiting.push(Candidate { amendment, remedies, own, aims: aims.clone(), handover });
                }
                Err(FixObstacle::Pointless) => {}
                Err(obstacle) => self.reject(&own, &obstacle.to_string()),
            }
        }
    }

    /// One that mends the most races, and of those the best that could be.
    pub(crate) fn next(&mut self) -> Option<Candidate> {
        let best = self.best.as_ref().map(|(rank, _)| *rank);
        self.waiting.retain(|candidate| best.is_none_or(|best| candidate.rank(Verdict::Survives) < best));
        let order = |(_, it): &(usize, &Candidate)| (Reverse(it.aims.len()), it.rank(Verdict::Survives));
        if self.raced >= MAX_CANDIDATES {
            return None;
        }
        let (position, _) = self.waiting.iter().enumerate().min_by_key(order)?;
        self.raced += 1;
        Some(self.waiting.remove(position))
    }

    /// For a candidate that the tool does not take.
    pub(crate) fn learn_refusal(&mut self, candidate: &Candidate, error: &Error) {
        let (cause, _) = error.parts();
        self.reject(&candidate.own, &cause.lines().take(2).map(str::trim).collect::<Vec<_>>().join(" "));
    }

    pub(crate) fn learn(&mut self, candidate: Candidate, row: &Row, evidence: &Evidence) {
        let is_good = matches!(row.verdict, Verdict::Survives | Verdict::Degraded);
        let departure = || intent::departure(&self.original, &candidate, evidence, &|it| self.name(it));
        let flaw = match row.verdict {
            Verdict::Inconclusive => Some(format!("inconclusive, as {}", row.consequence())),
            Verdict::Flaky | Verdict::Fails => Some(format!("still {} ({})", row.verdict, row.evidence())),
            _ if !row.exhaustive => Some("not every order could be tried".to_owned()),
            verdict if verdict == self.verdict => Some(format!("still degraded, as {}", row.consequence())),
            _ => departure(),
        };
        let culprits = &evidence.culprits;
        let goes_on = row.verdict != Verdict::Inconclusive && (!is_good || self.best.is_none());
        if goes_on && candidate.amendment.first.is_empty() && candidate.leaves_another_race(culprits) {
            self.propose(&candidate.remedies, [&candidate.aims[..], std::slice::from_ref(culprits)].concat());
        }
        if let Some(flaw) = flaw {
            return self.reject(&candidate.own, &flaw);
        }
        let (rank, summary) = (candidate.rank(row.verdict), self.summary(&candidate.own));
        let evidence = [row.evidence(), row.consequence()].join("; ").trim_end_matches("; ").to_owned();
        let Handover { form, text } = candidate.handover;
        let mut other = Some((rank, Offer { summary, verdict: row.verdict, evidence, form, text, file: None }));
        if self.best.as_ref().is_none_or(|(best, _)| rank < *best) {
            std::mem::swap(&mut self.best, &mut other);
        }
        self.rejected.extend(other.map(|(_, Offer { summary, verdict, .. })| Rejected {
            summary,
            reason: format!("proven too ({verdict}), and no better"),
        }));
    }

    pub(crate) fn finish(self, stop: Option<String>) -> Fix {
        let reason = match stop {
            Some(stop) => format!("the search for one was cut short: {stop}"),
            None if !self.waiting.is_empty() => {
                format!("none of the first {MAX_CANDIDATES} candidates could be proven")
            }
            None if self.rejected.is_empty() => {
                "no known kind of fix applies to the resources that it comes from".to_owned()
            }
            None => "no candidate could be proven".to_owned(),
        };
        let offer = self.best.map(|(_, offer)| offer);
        Fix { reason: offer.is_none().then_some(reason), offer, rejected: self.rejected }
    }
}
