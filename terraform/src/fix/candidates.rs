//! Which fixes are worth a race, given the resources that had a part in a wrong end.

use std::collections::{HashMap, HashSet};

use applyrace_model::ObjectId;

use super::depends_on::DependsOn;
use super::handover::{Claimant, ObjectHandover};
use super::{Remedy, moves};
use crate::object::table::{self, TypeShape};
use crate::object::{self};
use crate::plan::{Action, Change, Claim, Extent, Plan, Side, address};
use crate::succession::{self, Kinship, Succession, Successions};

/// With no racing pair, every two of this many suspects are tried.
const MAX_PAIRED: usize = 3;
const RELEASE: &str = "helm_release";
/// The argument that makes a type wait for what others may need of it.
const WAITS: [(&str, &str); 6] = [
    (RELEASE, "wait"),
    ("kubectl_manifest", "wait"),
    ("kubernetes_ingress", "wait_for_load_balancer"),
    ("kubernetes_ingress_v1", "wait_for_load_balancer"),
    ("kubernetes_service", "wait_for_load_balancer"),
    ("kubernetes_service_v1", "wait_for_load_balancer"),
];

/// The instances that had a part in a wrong end.
#[derive(Clone, Debug, Default)]
pub struct Suspects {
    /// The pairs whose order decides the end. The first of each pair went first.
    pub pairs: Vec<(String, String)>,
    /// The instances in those pairs, and the ones that failed or wrote what is wrong.
    pub all: Vec<String>,
    /// The instances that failed.
    pub failed: Vec<String>,
}

/// Returns the fixes that are worth a race, in the order of preference.
pub fn candidates(plan: &Plan, suspects: &Suspects) -> Vec<Vec<Remedy>> {
    let current = plan.all().chain(plan.reads()).filter(|change| change.deposed.is_none());
    let by_address: HashMap<&str, &Change> = current.map(|change| (change.address.as_str(), change)).collect();
    let find = |address: &String| by_address.get(address.as_str()).copied();
    let mut all: Vec<&Change> = suspects.all.iter().filter_map(find).collect();
    if all.is_empty() {
        all.extend(plan.changes().iter().filter(|change| change.phases().next().is_some()).take(MAX_PAIRED));
    }
    let mut pairs: Vec<_> = suspects.pairs.iter().filter_map(|(early, late)| find(early).zip(find(late))).collect();
    pairs.retain(|(early, late)| early.address != late.address);
    if pairs.is_empty() {
        let few = &all[..all.len().min(MAX_PAIRED)];
        pairs.extend((0..few.len()).flat_map(|late| few[..late].iter().map(move |early| (*early, few[late]))));
    }

    let (successions, mut found) = (Successions::of(plan), Vec::new());
    let is_suspect = |change: &Change| all.iter().any(|suspect| suspect.address == change.address);
    let movable: Vec<&Succession> = successions.pairs.iter().filter(|pair| is_movable(pair)).collect();
    let handovers = handovers(plan, &all, &pairs);
    // A change that moves one resource mostly moves more, and a fix has to keep them all, whether they raced or not.
    if !handovers.is_empty() || movable.iter().any(|pair| is_suspect(pair.old) || is_suspect(pair.new)) {
        let is_sure = |pair: &&Succession| pair.kinship <= Kinship::SameSettings || is_suspect(pair.old);
        let is_likely = |pair: &&Succession| {
            let [old, new] = [pair.old, pair.new].map(|change| address::Instance::parse(&change.address));
            is_sure(pair) || pair.kinship != Kinship::Renamed || (old.name, old.key) == (new.name, new.key)
        };
        for moved in [
            movable.iter().copied().filter(is_likely).collect::<Vec<_>>(),
            movable.iter().copied().filter(is_sure).collect(),
        ] {
            let is_moved = |change: &Change| {
                moved.iter().any(|it| it.old.address == change.address || it.new.address == change.address)
            };
            let others = handovers
                .iter()
                .filter(|it| !is_moved(it.old.change) && it.successor.iter().all(|new| !is_moved(new.change)));
            found.push(
                moves::remedies(plan, &moved).into_iter().chain(others.flat_map(ObjectHandover::remedies)).collect(),
            );
        }
    }
    found.push(handovers.iter().flat_map(ObjectHandover::remedies).collect());
    found.push(handovers.iter().flat_map(ObjectHandover::by_letting_go).collect());
    let mut edges: Vec<Remedy> = pairs.iter().flat_map(|(early, late)| edges(plan, early, late)).collect();
    // Either way may pass, and it is what failed that should wait.
    edges.sort_by_key(|edge| !suspects.failed.contains(edge.addresses()[0]));
    found.extend(edges.into_iter().map(|edge| vec![edge]));
    all.extend(handovers.iter().map(|it| it.old.change));
    found.extend(all.iter().flat_map(|change| settings(plan, change)).map(|setting| vec![setting]));
    found.push(handovers.iter().map(|it| Remedy::ApplyFirst(it.old.change.address.clone())).collect());
    found.extend(pairs.iter().map(|(_, late)| vec![Remedy::ApplyFirst(late.address.clone())]));

    let mut distinct: Vec<Vec<Remedy>> = Vec::new();
    for remedies in found {
        if !remedies.is_empty() && !distinct.contains(&remedies) {
            distinct.push(remedies);
        }
    }
    distinct
}

/// Whether a `moved` block would hand the object over. To another field manager, it would leave the old one its fields.
fn is_movable(pair: &Succession<'_>) -> bool {
    let manager = |change, side| object::claims(change, side).pop().and_then(|claim| claim.manager);
    pair.changes_address()
        && pair.old.resource_type == pair.new.resource_type
        && manager(pair.old, Side::Before) == manager(pair.new, Side::After)
}

/// Returns how many objects a plan destroys that it only means to give another address, and that the remedies do not keep.
pub fn objects_not_kept(plan: &Plan, remedies: &[Remedy]) -> usize {
    let is_kept = |old: &Change| {
        remedies
            .iter()
            .any(|it| matches!(it, Remedy::Move { from: one, .. } | Remedy::Forget(one) if *one == old.address))
    };
    let pairs = Successions::of(plan).pairs;
    pairs.iter().filter(|it| it.kinship != Kinship::Renamed && it.changes_address() && !is_kept(it.old)).count()
}

fn overlap(one: &Claim, other: &Claim) -> bool {
    match (&one.extent, &other.extent) {
        (Extent::Fields(fields), Extent::Fields(others)) => !fields.is_disjoint(others),
        _ => true,
    }
}

/// Returns the handovers that a suspect has a part in. If there are any, the plan's other handovers come too, since a
/// change that renames one resource mostly renames more.
fn handovers<'p>(plan: &'p Plan, all: &[&'p Change], pairs: &[(&'p Change, &'p Change)]) -> Vec<ObjectHandover<'p>> {
    let is_removal = |change: &&Change| change.action == Action::Delete && change.deposed.is_none();
    let is_suspect = |change: &Change| all.iter().any(|suspect| suspect.address == change.address);
    let mut holders: HashMap<ObjectId, Vec<(&Change, Claim)>> = HashMap::new();
    for change in plan.all().filter(|change| change.action.survives()) {
        for claim in object::claims(change, Side::After) {
            holders.entry(claim.object.clone()).or_default().push((change, claim));
        }
    }
    let (mut handovers, mut taken) = (Vec::new(), HashSet::new());
    for old in plan.changes().iter().filter(is_removal) {
        let claims = object::claims(old, Side::Before);
        let sharers = claims.iter().flat_map(|own| {
            let others = holders.get(&own.object).into_iter().flatten();
            // What only patches an object does not keep it from being destroyed.
            others.filter(move |(_, other)| {
                overlap(own, other) && (own.extent == Extent::Whole) == (other.extent == Extent::Whole)
            })
        });
        let rivals = pairs.iter().flat_map(|&(a, b)| [(a, b), (b, a)]).filter(|(one, _)| one.address == old.address);
        let successors = sharers.map(|(change, _)| *change).chain(rivals.map(|(_, other)| other));
        let mut successors: Vec<&Change> =
            successors.filter(|it| it.action.survives() && !taken.contains(&it.address)).collect();
        successors.sort_by_key(|successor| {
            (successor.action != Action::Create, successor.resource_type != old.resource_type)
        });
        let successor = successors.first().copied();
        taken.extend(
            successor.filter(|it| it.action == Action::Create && it.resource_type != RELEASE).map(|it| &it.address),
        );
        if successor.is_some() || is_suspect(old) {
            handovers.push(ObjectHandover {
                old: Claimant::of(old, Side::Before),
                successor: successor.map(|successor| Claimant::of(successor, Side::After)),
            });
        }
    }
    let has_a_suspect = |it: &ObjectHandover| {
        is_suspect(it.old.change) || it.successor.as_ref().is_some_and(|successor| is_suspect(successor.change))
    };
    if handovers.iter().any(has_a_suspect) { handovers } else { Vec::new() }
}

/// Returns both `depends_on` between two resources, starting with the one that makes `late` go first. Terraform orders
/// destroys in reverse.
fn edges(plan: &Plan, early: &Change, late: &Change) -> Vec<Remedy> {
    if !plan.declares(&early.address)
        || !plan.declares(&late.address)
        || DependsOn::between(&early.address, &late.address).is_none()
    {
        return Vec::new();
    }
    let edge = |dependent: &Change, needed: &Change| Remedy::Depend {
        dependent: dependent.address.clone(),
        needed: needed.address.clone(),
    };
    let mut both = vec![edge(early, late), edge(late, early)];
    if early.action == Action::Delete {
        both.reverse();
    }
    both
}

/// What can be set in a resource's own block.
fn settings(plan: &Plan, change: &Change) -> Vec<Remedy> {
    let address = || change.address.clone();
    let mut settings = Vec::new();
    if !plan.declares(&change.address) {
        return settings;
    }
    if change.action.writes() && matches!(table::shape(&change.resource_type), Some(TypeShape::Part { .. })) {
        settings.push(Remedy::OwnManager(address()));
    }
    match change.action {
        Action::DeleteThenCreate => settings.push(Remedy::CreateFirst(address())),
        // The state remembers the setting for an instance that leaves a block.
        Action::CreateThenDelete | Action::Delete => settings.push(Remedy::DestroyFirst(address())),
        // No provider has planned it, so it is not known which half of the replacement comes first.
        Action::Update if succession::goes(change) => {
            settings.extend([Remedy::CreateFirst(address()), Remedy::DestroyFirst(address())]);
        }
        _ => {}
    }
    if change.is_replaced() && super::edit::prefix_argument(change).is_some() && !succession::may_hold_data(change) {
        settings.push(Remedy::CreateFirstUnderAnotherName(address()));
    }
    for (kind, argument) in WAITS {
        if change.action.writes() && kind == change.resource_type && change.after[argument] != true {
            settings.push(Remedy::Enable(address(), argument));
        }
    }
    settings
}
