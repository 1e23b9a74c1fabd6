//! Objects that are deleted and made again, and do not come back as they were.

use std::collections::HashSet;

use applyrace_model::ObjectId;

use super::removals::ONE_CLUSTER;
use crate::check::claims::{Holders, ObjectClaim};
use crate::check::clusters::Sameness;
use crate::check::finding::{Harm, Noise};
use crate::check::order::Sequence;
use crate::check::report::CheckNotes;
use crate::check::{CheckContext, CheckRule, Party, Severity, SuggestedFix};
use crate::object::body::{Body, Path};
use crate::object::table::{self, CLUSTER, TypeShape};
use crate::plan::Side;

/// More new owners of one object than this are not asked about.
const MOST_SUCCESSORS: usize = 64;

const fn emptied(text: &'static str) -> Harm {
    Harm::warning(CheckRule::ContentsLost, Noise::Silent, text)
        .only_if("Nothing is lost if this apply makes all of its contents again. A plan shows only those in its state.")
}

/// A group and kind, and what an object of it loses.
const LOSSES: [(&str, &str, Harm); 3] = [
    ("", "Namespace", emptied("The namespace is deleted with all that is in it, and comes back empty.")),
    (
        "apiextensions.k8s.io",
        "CustomResourceDefinition",
        emptied("The definition is deleted with every object of its kind, and comes back with none."),
    ),
    (
        "",
        CLUSTER,
        emptied("The cluster is deleted with its access entries and all that runs in it, and comes back empty."),
    ),
];
const KEEP_IT: SuggestedFix = SuggestedFix::edit(
    "Avoid the replacement, or hand the object over with a `moved` block, or with `removed` and `import`. If it must be \
     made again, save what it holds first.",
);

/// The kinds whose deletion always waits for a finalizer.
const FINALIZED: [&str; 4] = ["Namespace", "CustomResourceDefinition", "PersistentVolumeClaim", "PersistentVolume"];
const STILL_THERE: Harm = Harm::warning(
    CheckRule::DestroyNotAwaited,
    Noise::Silent,
    "The destroy ends while the object is still terminating. A create that comes then fails, or is applied to the old \
     object and goes with it.",
)
.only_if("Nothing is lost if the finalizers are done before the create arrives.");
const WAIT: SuggestedFix =
    SuggestedFix::edit("Set wait = true on the kubectl_manifest, and apply that before the destroy.");

pub(super) fn check(context: &CheckContext, notes: &mut CheckNotes) {
    // The fix of an error does away with the destroy.
    let errors = notes.findings.iter().filter(|finding| finding.severity == Severity::Error);
    let mut reported: HashSet<String> = (errors.filter_map(|finding| finding.parties.first()))
        .filter(|party| party.role.starts_with("destroy"))
        .map(|party| party.address.clone())
        .collect();
    for (object, holders) in context.claims.iter() {
        let mut clusters_and_accounts = HashSet::new();
        let mut deletions = holders.removals.iter().filter(|removal| removal.is_whole()).peekable();
        if deletions.peek().is_none() {
            continue;
        }
        let created = holders.keepers.iter().filter(|keeper| keeper.is_whole() && keeper.change.action.creates());
        let successors: Vec<&ObjectClaim> = created.take(MOST_SUCCESSORS).collect();
        for removal in deletions.filter(|removal| clusters_and_accounts.insert(removal.cluster_or_account)) {
            let with = |sameness| successors.iter().find(|successor| context.sameness(removal, successor) == sameness);
            let Some(successor) = [Sameness::Same, Sameness::Possible, Sameness::Untraced].into_iter().find_map(with)
            else {
                // A replacement under a new name starts empty too.
                if removal.change.action.creates() && reported.insert(removal.change.address.clone()) {
                    let parties = || [removal.party()].into_iter().chain(contents(context, holders, removal)).collect();
                    notes.findings.extend(
                        loss(object).map(|harm| harm.finding(context.claims.label(object), parties(), KEEP_IT)),
                    );
                }
                continue;
            };
            if reported.insert(removal.change.address.clone()) {
                report(context, object, holders, [removal, successor], notes);
            }
        }
    }
}

fn report(
    context: &CheckContext,
    object: &ObjectId,
    holders: &Holders,
    [removal, successor]: [&ObjectClaim; 2],
    notes: &mut CheckNotes,
) {
    let mut push = |harm: Harm, others: Vec<Party>, fix| {
        let harm =
            if context.sameness(removal, successor) == Sameness::Same { harm } else { harm.only_if(ONE_CLUSTER) };
        let parties = [removal.party(), successor.party()].into_iter().chain(others).collect();
        notes.findings.push(harm.finding(context.claims.label(object), parties, fix));
    };
    if let Some(harm) = loss(object) {
        push(harm, contents(context, holders, removal), KEEP_IT);
    }
    let sequence = || context.order.sequence((removal.change, removal.phase()), successor.change);
    if ends_early(removal) && sequence() == Sequence::RemovalFirst {
        push(STILL_THERE, Vec::new(), WAIT);
    }
}

fn loss(object: &ObjectId) -> Option<Harm> {
    LOSSES
        .iter()
        .find(|(group, name, _)| *group == object.kind.group && *name == object.kind.name)
        .map(|&(.., harm)| harm)
}

fn contents(context: &CheckContext, holders: &Holders, removal: &ObjectClaim) -> Vec<Party> {
    let inside = context.claims.contents(holders).flat_map(|inner| inner.removals.iter().chain(&inner.leavers));
    let inside = inside.filter(|tenant| {
        context.clusters_and_accounts.compare(removal.cluster_or_account, tenant.cluster_or_account)
            != Sameness::Different
    });
    inside.map(ObjectClaim::party).collect()
}

/// Whether its destroy ends before the object is gone. The kubernetes provider waits.
fn ends_early(removal: &ObjectClaim) -> bool {
    let change = removal.change;
    if !matches!(table::shape(&change.resource_type), Some(TypeShape::Yaml)) || change.before["wait"] == true {
        return false;
    }
    let body = Body::of(change, Side::Before);
    FINALIZED.contains(&removal.claim.object.kind.name.as_str())
        || change.before["delete_cascade"] == "Foreground"
        || body.text(Path::plain("spec.type")) == Some("LoadBalancer")
        || body.text(Path::plain("metadata.finalizers")).is_some()
}
