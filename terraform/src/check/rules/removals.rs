//! Each removal, against the surviving resources that it could hurt. It gets one finding, for the worst.

use std::collections::HashMap;

use applyrace_model::ObjectId;

use super::effect::{self, Afterwards};
use crate::check::claims::{Holders, ObjectClaim};
use crate::check::clusters::Sameness;
use crate::check::finding::Harm;
use crate::check::fix::Fixer;
use crate::check::report::CheckNotes;
use crate::check::{CheckContext, Severity, SuggestedFix, UnjudgedReason};
use crate::plan::{Extent, Field};

/// How many comparisons each holder of an object pays for, on average. This keeps the time linear.
const COMPARISONS: usize = 256;

pub(super) const ONE_CLUSTER: &str =
    "The two use different provider configurations. This holds only if those lead to one cluster or account.";

/// An object's keepers, by what would bring a removal of some fields up against them.
#[derive(Default)]
struct Rivals<'h, 'a> {
    whole: Vec<&'h ObjectClaim<'a>>,
    /// The keepers that a removal can hurt whatever its manager and fields.
    exposed: Vec<&'h ObjectClaim<'a>>,
    by_manager: HashMap<&'h str, Vec<&'h ObjectClaim<'a>>>,
    by_field: HashMap<&'h Field, Vec<&'h ObjectClaim<'a>>>,
}

impl<'h, 'a> Rivals<'h, 'a> {
    fn new(holders: &'h Holders<'a>) -> Self {
        let mut rivals = Self::default();
        for keeper in &holders.keepers {
            match (&keeper.claim.extent, &keeper.claim.manager) {
                (Extent::Whole, _) => rivals.whole.push(keeper),
                (Extent::Fields(fields), Some(manager)) if keeper.atomic_list().is_none() => {
                    rivals.by_manager.entry(manager).or_default().push(keeper);
                    for field in fields {
                        rivals.by_field.entry(field).or_default().push(keeper);
                    }
                }
                _ => rivals.exposed.push(keeper),
            }
        }
        rivals
    }

    fn of_fields<'s>(&'s self, removal: &'s ObjectClaim) -> impl Iterator<Item = &'h ObjectClaim<'a>> {
        let same_manager = removal.claim.manager.as_deref().and_then(|manager| self.by_manager.get(manager));
        let mut seen = std::collections::HashSet::new();
        let same_field = removal.fields().filter_map(|field| self.by_field.get(field)).flatten();
        (same_manager.into_iter().flatten().chain(&self.exposed).chain(&self.whole).chain(same_field).copied())
            .filter(move |keeper| seen.insert(std::ptr::from_ref(*keeper)))
    }
}

pub(super) fn check<'a>(
    context: &CheckContext<'a>,
    object: &ObjectId,
    holders: &Holders<'a>,
    fixer: &mut Fixer<'a>,
    notes: &mut CheckNotes,
) {
    if holders.removals.is_empty() {
        return;
    }
    let rivals = Rivals::new(holders);
    let parts = holders.keepers.iter().filter(|keeper| !keeper.is_whole());
    let everyone: Vec<&ObjectClaim> =
        rivals.whole.iter().copied().chain(parts).chain(context.claims.tenants(holders)).collect();
    let mut judge = Judge { context, budget: COMPARISONS * (holders.removals.len() + everyone.len()), notes };

    for removal in &holders.removals {
        let worst = if removal.is_whole() {
            judge.worst(removal, everyone.iter().copied())
        } else {
            judge.worst(removal, rivals.of_fields(removal))
        };
        let Some(Worst { harm, keeper, owner }) = worst else { continue };
        let successor = if removal.is_whole() { owner } else { Some(keeper) };
        let needs_force = !removal.is_whole()
            && removal.claim.manager != keeper.claim.manager
            && !keeper.is_forced()
            && removal.common_fields(keeper).into_iter().any(|field| removal.disagrees(keeper, field));
        let fix = if needs_force {
            SuggestedFix::edit(
                "Set force = true on the new resource, and retire the old one with a `removed` block that has destroy = false.",
            )
        } else {
            fixer.spare(removal, successor, holders.sensitive)
        };
        let parties = vec![removal.party(), keeper.party()];
        judge.notes.findings.push(harm.finding(context.claims.label(object), parties, fix));
    }
}

struct Judge<'j, 'a> {
    context: &'j CheckContext<'a>,
    budget: usize,
    notes: &'j mut CheckNotes,
}

struct Worst<'h, 'a> {
    harm: Harm,
    keeper: &'h ObjectClaim<'a>,
    /// Who holds the whole object afterwards.
    owner: Option<&'h ObjectClaim<'a>>,
}

impl<'a> Judge<'_, 'a> {
    /// For the removal of a whole object, those who hold it whole must come first.
    fn worst<'h>(
        &mut self,
        removal: &ObjectClaim,
        keepers: impl Iterator<Item = &'h ObjectClaim<'a>>,
    ) -> Option<Worst<'h, 'a>> {
        let mut worst: Option<(Harm, &ObjectClaim)> = None;
        let mut owner = None;
        let mut doubts = Vec::new();
        for keeper in keepers {
            let Some(left) = self.budget.checked_sub(1) else {
                doubts.push((keeper, UnjudgedReason::TooManyRivals));
                break;
            };
            self.budget = left;
            let sameness = self.context.sameness(removal, keeper);
            if sameness == Sameness::Different {
                continue;
            }
            if keeper.is_whole()
                && keeper.claim.object == removal.claim.object
                && (owner.is_none() || sameness == Sameness::Same)
            {
                owner = Some(keeper);
            }
            let afterwards = if owner.is_some() { Afterwards::Present } else { Afterwards::Gone };
            let harm = match (effect::of(self.context, removal, keeper, afterwards), sameness) {
                (Ok(None), _) => continue,
                (Ok(Some(harm)), Sameness::Same) => harm,
                (Err(doubt), _) => {
                    doubts.push((keeper, doubt));
                    continue;
                }
                (Ok(Some(_)), Sameness::Untraced) if !self.context.order.is_exact() => {
                    doubts.push((keeper, UnjudgedReason::NeedsGraph));
                    continue;
                }
                (Ok(Some(harm)), _) => {
                    doubts.push((keeper, UnjudgedReason::UnknownCluster));
                    harm.only_if(ONE_CLUSTER)
                }
            };
            if worst.is_none_or(|(worst, _)| harm.severity > worst.severity) {
                worst = Some((harm, keeper));
            }
            if harm.severity == Severity::Error {
                break;
            }
        }
        for (keeper, doubt) in doubts {
            self.notes.doubt(removal.change, doubt);
            self.notes.doubt(keeper.change, doubt);
        }
        worst.map(|(harm, keeper)| Worst { harm, keeper, owner })
    }
}
