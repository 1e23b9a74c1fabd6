//! Looks for a fix of a change: says which candidate to race next, and what each race has shown.

mod handover;
mod intent;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::rc::Rc;

use applyrace_engine::explore::Culprits;
use applyrace_engine::history::{FailedOperation, Redactor, Reference};
use applyrace_model::Verdict;
use applyrace_reports::{Backend, Fix, Form, Loss, Offer, Rejected, Row};
use applyrace_terraform::Plan;
use applyrace_terraform::fix::{FixFacts, FixObstacle, Remedy, Suspects, candidates, edits, objects_not_kept, summary};

use self::handover::Handover;
pub(crate) use self::handover::RaceSecrets;
use crate::actors::terraform::SavedPlan;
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
    /// `None` if it cannot be raced from the change's own start, and only its files can be judged.
    pub(crate) amendment: Option<Amendment>,
    /// With the addresses of the plan that is raced.
    remedies: Vec<Remedy>,
    /// The same, with the user's addresses.
    pub(crate) own: Vec<Remedy>,
    /// The failures that it is meant to mend.
    aims: Vec<Culprits>,
    pub(crate) handover: Handover,
    /// How many objects it lets be destroyed that the change only means to give another address.
    not_kept: usize,
}

/// The least is the best: `survives`, then the most objects kept, then a patch, then the fewest blocks.
type Rank = (bool, usize, bool, usize);

/// Returns why a candidate with this row cannot be offered, whatever it ends with.
pub(crate) fn flaw_of(row: &Row) -> Option<String> {
    if let Some(loss) = row.losses.iter().find(|loss| loss.blocks()) {
        return Some(format!("still {}", loss.sentence()));
    }
    match row.verdict {
        Verdict::Inconclusive => Some(format!("inconclusive, as {}", row.consequence())),
        Verdict::Flaky | Verdict::Fails => Some(format!("still {} ({})", row.verdict, row.evidence())),
        _ if !row.exhaustive => Some("not every order could be tried".to_owned()),
        Verdict::Survives | Verdict::Degraded => None,
    }
}

impl Candidate {
    /// Its race has the doubts of the change's own dry pass, which its files may not have. And it does not fall back to the
    /// store where the emulator fails to update an object that the change itself only created.
    pub(crate) fn needs_its_own_race(&self, row: &Row) -> bool {
        let only_moves = self.own.iter().all(|remedy| matches!(remedy, Remedy::Move { .. }));
        let has_aws = row.raced.iter().flat_map(|it| &it.operations).any(|it| it.backend == Backend::Emulated);
        self.handover.edited.is_some()
            && (row.verdict == Verdict::Inconclusive || row.verdict == Verdict::Fails && only_moves && has_aws)
    }

    /// Whether it only gives objects other addresses, and so has none of the change's racing operations left to order.
    pub(crate) fn only_readdresses(&self) -> bool {
        self.own.iter().all(|remedy| matches!(remedy, Remedy::Move { .. } | Remedy::Relabel { .. }))
    }

    fn rank(&self, verdict: Verdict) -> Rank {
        (verdict != Verdict::Survives, self.not_kept, self.handover.form == Form::Commands, self.own.len())
    }

    /// The resources that it edits or is meant to mend. `None` if it is applied in phases, which choose their own.
    pub(crate) fn concerns(&self) -> Option<Vec<String>> {
        let edited = self.own.iter().flat_map(Remedy::addresses);
        let all: BTreeSet<&String> = self.aims.iter().flat_map(|aim| &aim.all).chain(edited).collect();
        (self.handover.form != Form::Commands && !all.is_empty()).then(|| all.into_iter().cloned().collect())
    }

    /// Whether a pair of resources that it was meant to put in order is among these.
    pub(crate) fn leaves_its_race(&self, culprits: &Culprits) -> bool {
        self.aims.iter().flat_map(|aim| &aim.pairs).any(|pair| culprits.pairs.contains(pair))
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
    /// Whether the change has nothing worse than an outage, so that a candidate with one is no better.
    is_only_down: bool,
    /// The losses that are not accepted.
    losses: Vec<Loss>,
    /// The user's own plan, or that of the dry pass. It has the whole root, with its charts.
    plan: &'s Plan,
    /// The facts of a user's own plan. The dry pass has those of its own.
    facts_of_plan: FixFacts,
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
    pub(crate) fn new(test_case: &'s TestCase, row: &Row, original: Evidence, redactor: Redactor) -> Option<Self> {
        let is_wrong = matches!(row.verdict, Verdict::Flaky | Verdict::Fails);
        if !(is_wrong || row.verdict == Verdict::Degraded && (row.loses_data() || row.has_an_outage())) {
            return None;
        }
        let plan = test_case.whole_plan.as_deref().or(test_case.scoping.as_ref().map(|it| &it.dry.findings.plan))?;
        let losses: Vec<Loss> = row.losses.iter().filter(|loss| loss.blocks()).cloned().collect();
        let mut culprits = original.culprits.clone();
        culprits
            .all
            .extend(losses.iter().map(|loss| loss.address.clone()).filter(|it| !original.culprits.all.contains(it)));
        let (waiting, proposed, raced, best, rejected) = Default::default();
        let mut search = Self {
            test_case,
            is_only_down: !is_wrong && losses.is_empty(),
            losses,
            plan,
            facts_of_plan: test_case.whole_plan.as_deref().map(FixFacts::of_real_plan).unwrap_or_default(),
            original,
            redactor,
            waiting,
            proposed,
            raced,
            best,
            rejected,
        };
        search.propose(&[], vec![culprits]);
        Some(search)
    }

    fn facts(&self) -> &FixFacts {
        self.test_case.scoping.as_ref().map_or(&self.facts_of_plan, |scoping| &scoping.dry.findings.fix_facts)
    }

    /// The plan of the change's own race.
    pub(crate) fn raced_plan(&self) -> Option<&Plan> {
        self.original.plan.as_ref().map(|saved| &saved.plan)
    }

    /// The user's own address for one in the plan that is raced.
    fn name(&self, address: &str) -> String {
        self.test_case.change.iter().find_map(|change| change.names.get(address)).map_or(address, |it| it).to_owned()
    }

    /// `own` have the user's addresses.
    fn summary(&self, own: &[Remedy]) -> String {
        self.redactor.clean_names(&summary(own))
    }

    pub(crate) fn reject(&mut self, own: &[Remedy], reason: &str) {
        let reason = self.redactor.clean(reason.lines().next().unwrap_or_default());
        self.rejected.push(Rejected { summary: self.summary(own), reason });
    }

    /// Adds the candidates for the last of `aims`, each on top of `base`, which has the user's addresses.
    fn propose(&mut self, base: &[Remedy], aims: Vec<Culprits>) {
        let Some(Culprits { pairs, all, failed, .. }) = aims.last().cloned() else { return };
        for added in candidates(self.plan, &Suspects { pairs, all, failed }) {
            let own: Vec<Remedy> = base.iter().chain(added.iter().filter(|it| !base.contains(it))).cloned().collect();
            let is_in_phases = own.iter().any(|remedy| matches!(remedy, Remedy::ApplyFirst(_)));
            if self.proposed.contains(&own) || is_in_phases && !base.is_empty() {
                continue;
            }
            self.proposed.push(own.clone());
            match self.candidate(own.clone(), &aims) {
                Ok(candidate) => self.waiting.push(candidate),
                Err(FixObstacle::Pointless) => {}
                Err(obstacle) => self.reject(&own, &obstacle.to_string()),
            }
        }
    }

    fn candidate(&self, own: Vec<Remedy>, aims: &[Culprits]) -> Result<Candidate, FixObstacle> {
        let handover = Handover::of(self.test_case, self.plan, self.facts(), &own, &self.redactor)?;
        // The scope of the race has the blocks and the objects under their old names.
        let renames =
            own.iter().any(|it| matches!(it, Remedy::Relabel { .. } | Remedy::CreateFirstUnderAnotherName(_)));
        let (mut remedies, mut amendment) = (own.clone(), None);
        if let Some(raced) = self.raced_plan().filter(|_| !renames) {
            let edits = if self.test_case.whole_plan.is_some() {
                // A slice has addresses of its own, two for a resource that is replaced, and none for what it leaves out.
                let in_slice = |it: &str| raced.changes().iter().rev().find(|change| self.name(&change.address) == it);
                remedies.retain(|remedy| remedy.addresses().iter().all(|address| in_slice(address).is_some()));
                let rename = |address: &str| in_slice(address).map_or(address, |change| &change.address).to_owned();
                remedies = remedies.iter().map(|remedy| remedy.renamed(rename)).collect();
                edits(raced, &FixFacts::of_real_plan(raced), &remedies)?
            } else {
                edits(self.plan, self.facts(), &own)?
            };
            let first =
                remedies.iter().filter_map(|it| if let Remedy::ApplyFirst(it) = it { Some(it.clone()) } else { None });
            amendment = Some(Amendment { edits, first: first.collect() });
        }
        let not_kept = objects_not_kept(self.plan, &own);
        Ok(Candidate { amendment, remedies, own, aims: aims.to_vec(), handover, not_kept })
    }

    /// One that mends the most races, and of those the best that could be.
    pub(crate) fn next(&mut self) -> Option<Candidate> {
        // Only a block that hands an object over can keep it, so the others need no race.
        let keeps = |it: &Remedy| matches!(it, Remedy::Move { .. } | Remedy::Forget(_));
        if let Some(loss) = self.losses.first().map(Loss::sentence) {
            for candidate in self.waiting.extract_if(.., |it| !it.own.iter().any(keeps)).collect::<Vec<_>>() {
                self.reject(&candidate.own, &format!("still {loss}"));
            }
        }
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

    /// Takes in the race of a candidate, and returns why it cannot be offered, if it cannot.
    pub(crate) fn learn(&mut self, candidate: &Candidate, row: &Row, evidence: &Evidence) -> Option<String> {
        let is_good = matches!(row.verdict, Verdict::Survives | Verdict::Degraded);
        let culprits = &evidence.culprits;
        let goes_on = row.verdict != Verdict::Inconclusive && (!is_good || self.best.is_none());
        if goes_on && candidate.handover.form != Form::Commands && candidate.leaves_another_race(culprits) {
            self.propose(&candidate.own, [&candidate.aims[..], std::slice::from_ref(culprits)].concat());
        }
        let name = &|address: &str| self.name(address);
        let flaw = if candidate.needs_its_own_race(row) { None } else { flaw_of(row) };
        flaw.or_else(|| intent::loss(&self.losses, candidate, evidence, name))
            .or_else(|| intent::departure(&self.original, candidate, evidence, name))
    }

    /// Takes in a candidate that has passed, with its row.
    pub(crate) fn offer(&mut self, candidate: Candidate, row: &Row) {
        if self.is_only_down && row.has_an_outage() {
            return self.reject(&candidate.own, &format!("still degraded, as {}", row.consequence()));
        }
        let (rank, summary) = (candidate.rank(row.verdict), self.summary(&candidate.own));
        let evidence = [row.evidence(), row.consequence()].join("; ").trim_end_matches("; ").to_owned();
        let Handover { form, text, notes, .. } = candidate.handover;
        let mut other = Some((rank, Offer { summary, verdict: row.verdict, evidence, form, text, file: None, notes }));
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
