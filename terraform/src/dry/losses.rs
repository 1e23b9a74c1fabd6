//! The losses of a plan, less those that only a made-up value may be the cause of.

use std::collections::{BTreeSet, HashMap};

use applyrace_model::json::text;
use applyrace_model::type_table::{Holding, uses};
use applyrace_model::{ObjectId, ReasonKind};
use applyrace_reports::Lost;

use super::VerdictBlocker;
use crate::analysis::BlockTree;
use crate::plan::{Action, Change, Plan, address};
use crate::succession::{LossCause, PlannedLoss, PlannedLosses, Successions, goes};

/// One object that a change loses, or may lose.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FoundLoss {
    /// The resource that holds it.
    pub address: String,
    /// What it is called.
    pub title: String,
    /// The object, if it is in a cluster.
    pub object: Option<ObjectId>,
    /// What is done to the resource.
    pub cause: String,
    /// What goes with it.
    pub lost: Lost,
    /// Why that cannot be told, if it cannot.
    pub doubt: String,
}

/// What a change deletes of all that holds data.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ChangeLosses {
    /// What the configuration goes on asking for.
    pub lost: Vec<FoundLoss>,
    /// What has simply left the configuration, each as its address and title.
    pub removed: BTreeSet<String>,
}

impl ChangeLosses {
    /// Reads a plan that was made from real values.
    pub fn of_real_plan(plan: &Plan) -> Self {
        Self::of(PlannedLosses::of(plan, &Successions::of(plan)))
    }

    /// Returns the losses that only the plan of a race shows. Some providers ask their server whether a change needs a
    /// replacement, and the dry pass has none. It also knows every ARN at once, where an unknown one forces a replacement.
    pub fn of_raced_plan(raced: &Plan, dry: &Plan) -> Self {
        let kept = dry.changes().iter().filter(|it| matches!(it.action, Action::Update | Action::NoOp) && !goes(it));
        let kept: HashMap<&str, &Change> = kept.map(|change| (change.earlier_address(), change)).collect();
        let is_news = |change: &Change| {
            // A replacement for a known argument that nobody has edited is the emulator's doing.
            let has_a_cause = |planned: &&Change| {
                let mut arguments = change.replace_paths.iter().map(|path| text(&path[0]));
                arguments.any(|it| {
                    planned.before[it] != planned.after[it]
                        || change.after_unknown[it] == true && !change.before[it].is_null()
                })
            };
            kept.get(change.earlier_address()).is_some_and(has_a_cause)
        };
        let news: BTreeSet<&String> = raced.changes().iter().filter(|it| is_news(it)).map(|it| &it.address).collect();
        let mut lost = PlannedLosses::of(raced, &Successions::of(raced)).lost;
        lost.retain(|loss| match &loss.cause {
            LossCause::GoesWith(container) => news.contains(container),
            _ => news.contains(&loss.change.address),
        });
        Self::of(PlannedLosses { lost, removed: Vec::new() })
    }

    /// Reads a plan of the dry pass. `earlier` is the configuration before the change. A replacement that may not be real
    /// is added to `doubts`.
    pub(super) fn of_dry_plan(
        plan: &Plan,
        successions: &Successions<'_>,
        earlier: &BlockTree,
        doubts: &mut Vec<VerdictBlocker>,
    ) -> Self {
        let mut planned = PlannedLosses::of(plan, successions);
        // Each of these doubts makes the verdict inconclusive by itself.
        let doubted: BTreeSet<&String> =
            doubts.iter().filter(|doubt| doubt.may_hide_a_failure).flat_map(|doubt| &doubt.may_fail).collect();
        planned.lost.retain(|loss| {
            let container = if let LossCause::GoesWith(container) = &loss.cause { Some(container) } else { None };
            !doubted.contains(container.unwrap_or(&loss.change.address))
        });
        let unsure: Vec<bool> = planned.lost.iter().map(|loss| only_writes_down(loss, earlier)).collect();
        let mut losses = Self::of(planned);
        for (loss, _) in losses.lost.iter_mut().zip(unsure).filter(|(_, is_unsure)| *is_unsure) {
            loss.lost = Lost::Unknown;
            loss.doubt =
                "the value was the provider's to choose before, and may be the same; a real plan shows that".to_owned();
            let reason =
                ReasonKind::Placeholder.because(format!("{} may not be replaced at all: {}", loss.address, loss.doubt));
            doubts.push(VerdictBlocker { reason, may_hide_a_failure: false, may_fail: [loss.address.clone()].into() });
        }
        losses
    }

    fn of(PlannedLosses { lost, removed }: PlannedLosses<'_>) -> Self {
        let found = |PlannedLoss { change, title, object, holding, cause, .. }: PlannedLoss<'_>| FoundLoss {
            address: change.address.clone(),
            lost: match holding {
                Some(Holding::Data) => Lost::Data,
                Some(Holding::Identity) => Lost::Identity,
                None => Lost::Unknown,
            },
            doubt: match cause {
                LossCause::Undecided => "apply the destroys on their own to have them judged".to_owned(),
                _ if change.resource_type == "helm_release" => {
                    "its chart is not at hand, and --chart gives it".to_owned()
                }
                _ if object.is_some() => "applyrace does not know whether its kind holds data".to_owned(),
                _ if applyrace_model::providers::is_modelled(&change.resource_type) => format!(
                    "applyrace does not know the type {0}; a row such as `types: {{{0}: {{noun: NOUN, holds: data}}}}`, or one \
                     with no `holds`, settles that in a file for --types",
                    change.resource_type
                ),
                _ => format!("applyrace does not know the type {}", change.resource_type),
            },
            cause: cause.to_string(),
            title,
            object,
        };
        let removed = removed.iter().map(|(change, title)| format!("{} ({title})", change.address)).collect();
        Self { lost: lost.into_iter().map(found).collect(), removed }
    }
}

/// Whether the change may only write down what the provider had chosen, such as a volume's zone. The store has an empty
/// or a made-up value for that, so its plan has a replacement where a real one would have none.
fn only_writes_down(loss: &PlannedLoss<'_>, earlier: &BlockTree) -> bool {
    let Change { before, replace_paths, resource_type, .. } = loss.change;
    let backups = uses::table().restored_from.get(resource_type).map_or(&[][..], Vec::as_slice);
    let node = earlier.nodes.get(&address::block(loss.change.earlier_address()));
    let was_chosen = |path: &serde_json::Value| {
        let (argument, value) = (text(&path[0]), &before[text(&path[0])]);
        // A switch that was left alone is off, and an argument that the provider does not fill in is null.
        let is_filled_in = !value.is_null() && !value.is_boolean();
        let is_blank = *value == "" || *value == 0;
        // No provider chooses a backup to restore.
        is_filled_in
            && backups.iter().all(|it| it != argument)
            && (is_blank
                || !value.is_array()
                    && applyrace_model::placeholder::has_token(text(value))
                    && node.is_some_and(|node| !node.sets(argument)))
    };
    matches!(loss.cause, LossCause::Replaced(_)) && !replace_paths.is_empty() && replace_paths.iter().all(was_chosen)
}
