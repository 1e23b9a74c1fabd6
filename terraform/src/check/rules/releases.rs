//! Objects that a resource holds, and that bear the marks by which Helm owns them too.

use applyrace_model::{ObjectId, System};
use serde_json::Value;

use crate::check::finding::{Harm, Noise};
use crate::check::holding::{Holders, Holding};
use crate::check::report::Notes;
use crate::check::sites::Sameness;
use crate::check::{Context, Doubt, Fix, Rule};
use crate::object::body::Body;
use crate::object::release_object;
use crate::plan::Side;

/// More namesakes of one release than this are not asked about.
const MOST_RELEASES: usize = 64;

const IN_CHART: &str = "The object's annotations name the release. A plan does not show whether the chart has it.";
const ROBBED: Harm = Harm::warning(
    Rule::DestroyRemovesOwned,
    Noise::Silent,
    "The destroy deletes an object that the release holds. Unless the release is written afterwards, nothing puts it \
     back, and no later plan shows that it is missing.",
)
.only_if(IN_CHART);
const UNINSTALLED: Harm = Harm::warning(
    Rule::DestroyRemovesOwned,
    Noise::Silent,
    "The uninstall deletes an object that the other resource holds.",
)
.only_if(IN_CHART);
const LET_GO: Fix = Fix::edit("Retire the resource with a `removed` block that has destroy = false.");
const KEEP: Fix =
    Fix::edit("Have the chart annotate the object with helm.sh/resource-policy: keep, and apply that first.");

/// What an object says of its release.
enum Mark {
    None,
    Unnamed,
    Release(ObjectId),
}

pub(super) fn check(context: &Context, notes: &mut Notes) {
    let releases = || context.holdings.iter().filter(|(object, _)| object.kind.system == System::Helm);
    if releases().next().is_none() {
        return;
    }
    let is_any_uninstalled = releases().any(|(_, holders)| !holders.removals.is_empty());
    for (object, holders) in context.holdings.iter().filter(|(object, _)| object.kind.system == System::Kubernetes) {
        for removal in holders.removals.iter().filter(|removal| removal.is_whole()) {
            deleted(context, object, holders, removal, notes);
        }
        let stays = |keeper: &&Holding| is_any_uninstalled && keeper.is_whole() && !keeper.change.action.creates();
        for keeper in holders.keepers.iter().filter(stays) {
            kept(context, object, keeper, notes);
        }
    }
}

fn deleted(context: &Context, object: &ObjectId, holders: &Holders, removal: &Holding, notes: &mut Notes) {
    let release = match mark(&Body::of(removal.change, Side::Before)) {
        Mark::None => return,
        Mark::Unnamed => None,
        Mark::Release(release) => context.holdings.get(&release),
    };
    // The other rules then judge the objects of the chart.
    let is_known = |it: &Holders| {
        it.keepers.iter().chain(&it.removals).chain(&it.leavers).all(|it| it.change.has_known_contents())
    };
    if release.is_some_and(is_known) {
        return;
    }
    // An object that is made again is there in the end, though perhaps not as the chart has it.
    let is_gone = !holders.keepers.iter().any(Holding::is_whole);
    let release = match release {
        Some(release) if is_gone => release,
        _ => return notes.doubt(removal.change, Doubt::HelmOwned),
    };
    if let Some(holder) = nearby(context, removal, &release.keepers).or(nearby(context, removal, &release.leavers)) {
        let parties = vec![removal.party(), holder.party()];
        notes.findings.push(ROBBED.finding(context.holdings.label(object), parties, LET_GO));
    }
}

fn kept(context: &Context, object: &ObjectId, keeper: &Holding, notes: &mut Notes) {
    let body = Body::of(keeper.change, Side::Before);
    let Mark::Release(release) = mark(&body) else { return };
    let uninstall =
        context.holdings.get(&release).and_then(|Holders { removals, .. }| nearby(context, keeper, removals));
    let uninstall = uninstall.filter(|uninstall| !uninstall.change.has_known_contents());
    if let Some(uninstall) = uninstall
        && annotation(&body, "helm.sh/resource-policy") != Some("keep")
    {
        let parties = vec![uninstall.party(), keeper.party()];
        notes.findings.push(UNINSTALLED.finding(context.holdings.label(object), parties, KEEP));
    }
}

fn nearby<'h, 'a>(context: &Context, holding: &Holding, releases: &'h [Holding<'a>]) -> Option<&'h Holding<'a>> {
    let may_share = |release: &&Holding| context.sites.compare(holding.site, release.site) != Sameness::Different;
    releases.iter().take(MOST_RELEASES).find(may_share)
}

fn mark(body: &Body) -> Mark {
    let manager = body.entry("metadata.labels", "app.kubernetes.io/managed-by");
    match annotation(body, "meta.helm.sh/release-name") {
        Some(name) => Mark::Release(release_object(annotation(body, "meta.helm.sh/release-namespace"), name)),
        None if manager.is_some_and(|manager| manager == "Helm") => Mark::Unnamed,
        None => Mark::None,
    }
}

fn annotation<'b>(body: &'b Body, key: &str) -> Option<&'b str> {
    body.entry("metadata.annotations", key).and_then(Value::as_str)
}
