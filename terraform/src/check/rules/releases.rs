//! Objects that a resource holds, and that bear the marks by which Helm owns them too.

use applyrace_model::{ObjectId, System};
use serde_json::Value;

use crate::check::claims::{Holders, ObjectClaim};
use crate::check::clusters::Sameness;
use crate::check::finding::{Harm, Noise};
use crate::check::report::CheckNotes;
use crate::check::{CheckContext, CheckRule, SuggestedFix, UnjudgedReason};
use crate::object::body::Body;
use crate::object::release_object;
use crate::plan::Side;

/// More namesakes of one release than this are not asked about.
const MOST_RELEASES: usize = 64;

const IN_CHART: &str = "The object's annotations name the release. A plan does not show whether the chart has it.";
const ROBBED: Harm = Harm::warning(
    CheckRule::DestroyRemovesOwned,
    Noise::Silent,
    "The destroy deletes an object that the release holds. Unless the release is written afterwards, nothing puts it \
     back, and no later plan shows that it is missing.",
)
.only_if(IN_CHART);
const UNINSTALLED: Harm = Harm::warning(
    CheckRule::DestroyRemovesOwned,
    Noise::Silent,
    "The uninstall deletes an object that the other resource holds.",
)
.only_if(IN_CHART);
const LET_GO: SuggestedFix = SuggestedFix::edit("Retire the resource with a `removed` block that has destroy = false.");
const KEEP: SuggestedFix =
    SuggestedFix::edit("Have the chart annotate the object with helm.sh/resource-policy: keep, and apply that first.");

/// What an object says of its release.
enum HelmMark {
    None,
    Unnamed,
    Release(ObjectId),
}

pub(super) fn check(context: &CheckContext, notes: &mut CheckNotes) {
    let releases = || context.claims.iter().filter(|(object, _)| object.kind.system == System::Helm);
    if releases().next().is_none() {
        return;
    }
    let is_any_uninstalled = releases().any(|(_, holders)| !holders.removals.is_empty());
    for (object, holders) in context.claims.iter().filter(|(object, _)| object.kind.system == System::Kubernetes) {
        for removal in holders.removals.iter().filter(|removal| removal.is_whole()) {
            deleted(context, object, holders, removal, notes);
        }
        let stays = |keeper: &&ObjectClaim| is_any_uninstalled && keeper.is_whole() && !keeper.change.action.creates();
        for keeper in holders.keepers.iter().filter(stays) {
            kept(context, object, keeper, notes);
        }
    }
}

fn deleted(
    context: &CheckContext,
    object: &ObjectId,
    holders: &Holders,
    removal: &ObjectClaim,
    notes: &mut CheckNotes,
) {
    let release = match mark(&Body::of(removal.change, Side::Before)) {
        HelmMark::None => return,
        HelmMark::Unnamed => None,
        HelmMark::Release(release) => context.claims.get(&release),
    };
    // The other rules then judge the objects of the chart.
    let is_known = |it: &Holders| {
        it.keepers.iter().chain(&it.removals).chain(&it.leavers).all(|it| it.change.has_known_contents())
    };
    if release.is_some_and(is_known) {
        return;
    }
    // An object that is made again is there in the end, though perhaps not as the chart has it.
    let is_gone = !holders.keepers.iter().any(ObjectClaim::is_whole);
    let release = match release {
        Some(release) if is_gone => release,
        _ => return notes.doubt(removal.change, UnjudgedReason::HelmOwned),
    };
    if let Some(holder) = nearby(context, removal, &release.keepers).or(nearby(context, removal, &release.leavers)) {
        let parties = vec![removal.party(), holder.party()];
        notes.findings.push(ROBBED.finding(context.claims.label(object), parties, LET_GO));
    }
}

fn kept(context: &CheckContext, object: &ObjectId, keeper: &ObjectClaim, notes: &mut CheckNotes) {
    let body = Body::of(keeper.change, Side::Before);
    let HelmMark::Release(release) = mark(&body) else { return };
    let uninstall = context.claims.get(&release).and_then(|Holders { removals, .. }| nearby(context, keeper, removals));
    let uninstall = uninstall.filter(|uninstall| !uninstall.change.has_known_contents());
    if let Some(uninstall) = uninstall
        && annotation(&body, "helm.sh/resource-policy") != Some("keep")
    {
        let parties = vec![uninstall.party(), keeper.party()];
        notes.findings.push(UNINSTALLED.finding(context.claims.label(object), parties, KEEP));
    }
}

fn nearby<'h, 'a>(
    context: &CheckContext,
    object_claim: &ObjectClaim,
    releases: &'h [ObjectClaim<'a>],
) -> Option<&'h ObjectClaim<'a>> {
    let may_share = |release: &&ObjectClaim| {
        context.clusters_and_accounts.compare(object_claim.cluster_or_account, release.cluster_or_account)
            != Sameness::Different
    };
    releases.iter().take(MOST_RELEASES).find(may_share)
}

fn mark(body: &Body) -> HelmMark {
    let manager = body.entry("metadata.labels", "app.kubernetes.io/managed-by");
    match annotation(body, "meta.helm.sh/release-name") {
        Some(name) => HelmMark::Release(release_object(annotation(body, "meta.helm.sh/release-namespace"), name)),
        None if manager.is_some_and(|manager| manager == "Helm") => HelmMark::Unnamed,
        None => HelmMark::None,
    }
}

fn annotation<'b>(body: &'b Body, key: &str) -> Option<&'b str> {
    body.entry("metadata.annotations", key).and_then(Value::as_str)
}
