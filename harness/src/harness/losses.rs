//! Adds the data that a change loses to the verdict of its race. A loss does not depend on the order, so it comes from
//! the plan, and needs no server.

use std::collections::BTreeSet;

use applyrace_engine::history::Redactor;
use applyrace_model::words::some_of;
use applyrace_model::{Caveat, FindingId, InconclusiveReason, MissingSetting, ReasonKind, Verdict};
use applyrace_reports::{Loss, Lost};
use applyrace_terraform::Plan;
use applyrace_terraform::dry::{ChangeLosses, FoundLoss};

use super::Judgement;
use crate::actors::terraform::sensitive;
use crate::setup::TerraformChange;

/// `found` has the plan of each environment, with its losses.
pub(super) fn add<'f>(
    judgement: &mut Judgement,
    change: &TerraformChange,
    found: impl IntoIterator<Item = (&'f Plan, &'f ChangeLosses)>,
) {
    let (redactor, mut all, mut removed) = (Redactor::default(), Vec::<&FoundLoss>::new(), BTreeSet::new());
    let mut seen = BTreeSet::new();
    for (plan, losses) in found {
        sensitive::hide_in_plan(&redactor, plan);
        all.extend(losses.lost.iter().filter(|it| seen.insert((&it.address, &it.title, it.lost == Lost::Unknown))));
        removed.extend(&losses.removed);
    }
    let loss = |address: &str, object: &str, cause: &str, lost| {
        let id = FindingId::of_loss(address, change.root.as_deref());
        let [address, object, cause] = [address, object, cause].map(|text| redactor.clean_names(text));
        Loss { id, address, object, cause, lost, accepted: change.accept.contains(&id) }
    };
    let row = &mut judgement.row;
    row.losses = all.iter().map(|it| loss(&it.address, &it.title, &it.cause, it.lost)).collect();
    // A command or a controller can delete a claim too, which only the race sees.
    let planned: BTreeSet<String> = all.iter().filter_map(|it| Some(it.object.as_ref()?.to_string())).collect();
    for object in row.explanation.iter().flat_map(|it| &it.data_lost).filter(|it| !planned.contains(*it)) {
        row.losses.push(loss(object, "it", "is deleted and made again", Lost::Data));
    }
    if !removed.is_empty() {
        row.add_caveat(&Caveat::Removed(some_of(removed)), |words| redactor.clean_names(words));
    }
    // In a review, each root is given the ids of all.
    if change.root.is_none() {
        let unused: Vec<&FindingId> =
            change.accept.iter().filter(|id| row.losses.iter().all(|it| it.id != **id)).collect();
        for id in unused {
            row.add_caveat(&Caveat::UnusedAccept(*id), str::to_owned);
        }
    }
    let is_open = |(loss, _): &(&Loss, &&FoundLoss)| loss.lost == Lost::Unknown && !loss.accepted;
    let doubt = |(loss, found): (&Loss, &&FoundLoss)| {
        ReasonKind::MayLoseData
            .because(format!("{}: {}; if it loses none, pass --accept {}", loss.sentence(), found.doubt, loss.id))
            .settled_by([MissingSetting::Accept(loss.id)])
    };
    let doubts: Vec<InconclusiveReason> = row.losses.iter().zip(&all).filter(is_open).map(doubt).collect();
    settle(judgement, InconclusiveReason::all_of(&doubts));
}

/// A wrong end outranks a loss, which outranks whatever could not be judged.
fn settle(Judgement { row, error, .. }: &mut Judgement, doubt: Option<InconclusiveReason>) {
    let is_lossy = row.losses.iter().any(Loss::blocks);
    if is_lossy && row.verdict == Verdict::Inconclusive {
        error.take_if(|error| error.is_of_the_change() && !error.is_input());
        if error.is_none() {
            let reason = row.reason.clone().unwrap_or_default();
            row.add_caveat(&Caveat::Doubt(reason.replace('\n', "; ")), str::to_owned);
            row.set_reason(None);
            row.verdict = Verdict::Degraded;
        }
    }
    match (row.verdict, doubt) {
        (Verdict::Inconclusive, Some(doubt)) => row.add_reason(&doubt),
        (Verdict::Survives | Verdict::Degraded, Some(doubt)) if !is_lossy => {
            *row = std::mem::take(row).with_reason(doubt)
        }
        (_, Some(doubt)) => row.add_caveat(&Caveat::Doubt(doubt.to_string().replace('\n', "; ")), str::to_owned),
        (_, None) => {}
    }
    if row.verdict == Verdict::Survives && row.losses.iter().any(|loss| loss.lost != Lost::Unknown) {
        row.verdict = Verdict::Degraded;
    }
}
