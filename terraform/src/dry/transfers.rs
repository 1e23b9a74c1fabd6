//! The objects that one root destroys or creates, in terms that another root's can be compared with.

use std::collections::{BTreeSet, HashMap};

use applyrace_model::placeholder::has_token;
use applyrace_model::providers::{is_in_cluster, stays_here};
use applyrace_model::type_table;

use crate::object::{self};
use crate::plan::{Action, Change, Extent, OnExisting, Plan, Side, address};
use crate::sandbox::ProviderPlace;
use crate::succession::{self, Successions};

/// One end of what may be a transfer between two roots.
#[derive(Clone, Debug)]
pub struct TransferEnd {
    /// The resource's address.
    pub address: String,
    /// What its object is called.
    pub title: String,
    /// Two ends with the same of this are one object, if they are in one cluster or account.
    pub identity: String,
    /// Whether that rests on a real key, and not on a made-up one or on the resource's own name.
    pub is_exact: bool,
    /// Whether a create is refused while the object is there.
    pub is_refused_twice: bool,
    /// Whether a destroy may delete data.
    pub holds_data: bool,
    /// Where its provider leads.
    pub place: ProviderPlace,
}

/// What a root's plan has to do with other roots.
#[derive(Clone, Debug, Default)]
pub struct Transfers {
    /// The objects that it destroys, and does not make again.
    pub outgoing: Vec<TransferEnd>,
    /// The objects that it creates.
    pub incoming: Vec<TransferEnd>,
    /// The identities of the objects that it keeps. Two roots that both keep one are in different places.
    pub kept: BTreeSet<String>,
}

fn end(change: &Change, side: Side, places: &HashMap<String, ProviderPlace>) -> Option<TransferEnd> {
    let (resource_type, claim) = (&change.resource_type, object::claims(change, side).pop());
    let is_a_holder = type_table::row(resource_type).is_some_and(|row| row.holds.is_some());
    let (identity, is_keyed) = match (&claim, succession::key(change, side)) {
        _ if stays_here(resource_type) => return None,
        (Some(claim), _) if claim.extent == Extent::Whole => (claim.object.to_string(), true),
        _ if is_in_cluster(resource_type) => return None,
        (_, Some(key)) if is_a_holder || !type_table::is_repeatable(resource_type) => {
            (format!("{resource_type} {key:?}"), true)
        }
        // Nothing else tells one KMS key from another.
        _ if is_a_holder => {
            let label = address::Instance::parse(&change.address).name;
            (format!("{resource_type}.{}", succession::description(change, side).unwrap_or(label)), false)
        }
        _ => return None,
    };
    let region = change.value(side)["region"].as_str().filter(|_| !resource_type.starts_with("aws_s3_"));
    Some(TransferEnd {
        address: change.address.clone(),
        title: if side == Side::Before { succession::title(change) } else { String::new() },
        is_exact: is_keyed && !has_token(&identity) && !type_table::is_repeatable(resource_type),
        identity,
        is_refused_twice: claim.is_some_and(|claim| claim.on_existing == OnExisting::Fails),
        holds_data: side == Side::Before && succession::may_hold_data(change),
        place: places.get(&change.address).cloned().unwrap_or_default().in_region(region),
    })
}

impl Transfers {
    pub(super) fn of(plan: &Plan, successions: &Successions<'_>, places: &HashMap<String, ProviderPlace>) -> Self {
        let remade = successions.pairs.iter().filter(|pair| pair.kinship == succession::Kinship::SameObject);
        let remade: BTreeSet<&String> = remade.flat_map(|pair| [&pair.old.address, &pair.new.address]).collect();
        let with = |action| {
            plan.changes().iter().filter(move |it| it.action == action).filter(|it| !remade.contains(&it.address))
        };
        let kept = with(Action::NoOp).filter(|change| !change.importing).filter_map(|it| end(it, Side::After, places));
        Self {
            outgoing: with(Action::Delete).filter_map(|change| end(change, Side::Before, places)).collect(),
            incoming: with(Action::Create).filter_map(|change| end(change, Side::After, places)).collect(),
            // Two roots may well both attach one policy, or both apply one manifest.
            kept: kept.filter(|end| end.is_exact && end.is_refused_twice).map(|end| end.identity).collect(),
        }
    }
}
