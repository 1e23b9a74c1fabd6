//! Changes that no rule can fault, and that must not be called safe either.

use std::collections::HashSet;

use applyrace_model::System;

use crate::check::holding::{Holders, Holding};
use crate::check::report::Notes;
use crate::check::sites::{Sameness, Site};
use crate::check::{Context, Doubt};
use crate::plan::Action;

/// With more sites than this, an object's holders are not compared.
const MOST_SITES: usize = 64;

pub(super) fn note(context: &Context, notes: &mut Notes) {
    for (_, holders) in context.holdings.iter() {
        namesakes(context, holders, notes);
    }
    releases(context, notes);
}

/// The rules on surviving resources look within one site, and two sites may be one cluster.
fn namesakes(context: &Context, holders: &Holders, notes: &mut Notes) {
    let parts = holders.removals.iter().filter(|removal| !removal.is_whole());
    let others = || holders.keepers.iter().chain(&holders.leavers).chain(parts.clone());
    if others().nth(1).is_none() {
        return;
    }
    let sites: HashSet<Option<Site>> = others().map(|holding| holding.site).collect();
    let is_unclear = |own| {
        let may_be_one = |other: &Option<Site>| {
            matches!(context.sites.compare(own, *other), Sameness::Possible | Sameness::Untraced)
        };
        sites.len() > MOST_SITES || sites.iter().any(may_be_one)
    };
    for keeper in holders.keepers.iter().filter(|keeper| is_unclear(keeper.site)) {
        notes.doubt(keeper.change, Doubt::UnknownCluster);
    }
}

/// An object can pass from a resource to a chart, or back, with nothing in the plan to show it.
fn releases(context: &Context, notes: &mut Notes) {
    let in_cluster =
        || context.holdings.iter().filter(|(object, _)| object.kind.system != System::Aws).map(|(_, holders)| holders);
    let is_release = |holding: &&Holding| holding.claim.object.kind.system == System::Helm;
    // What is forgotten stays in the cluster, where it may be in the way.
    let unkept = || in_cluster().filter(|holders| holders.keepers.is_empty());
    let gone = || unkept().flat_map(|holders| holders.removals.iter().chain(&holders.leavers));
    let written = || in_cluster().flat_map(|holders| &holders.keepers).filter(|keeper| keeper.change.action.writes());
    let gains = |keeper: &Holding| keeper.change.action == Action::Create || is_release(&keeper);
    if gone().next().is_some() && written().any(gains) {
        for release in
            gone().chain(written()).filter(|holding| is_release(holding) && !holding.change.has_known_contents())
        {
            notes.doubt(release.change, Doubt::UnknownContents);
        }
    }
}
