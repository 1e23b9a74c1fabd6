//! The AWS part of a slice.

mod arguments;
mod providers;
mod prune;
mod references;
mod select;

use std::collections::{BTreeMap, HashSet};

use applyrace_model::providers::is_aws_at;
use serde_json::{Value, json};

use self::arguments::Arguments;
pub(super) use self::providers::Providers;
pub use self::prune::prune;
use self::references::References;
pub(super) use self::references::{KNOWN, Spelling, spelt};
use super::notes::Notes;
use super::piece::{Form, Origin, Piece, Role};
use super::placeholders::Placeholders;
use crate::graph::Graph;
use crate::plan::{Change, Plan, Side};

#[derive(Default)]
pub(super) struct AwsPart<'a> {
    pub(super) pieces: Vec<Piece<'a>>,
    pub(super) providers: Providers,
    /// What the emulator makes up for the earlier resources, by the key that the later ones find it under.
    pub(super) known: BTreeMap<String, Value>,
}

pub(super) fn is_in_aws(change: &Change) -> bool {
    is_aws_at(&change.provider)
}

/// Whether the plan creates, updates or destroys anything in AWS.
pub fn changes_aws(plan: &Plan) -> bool {
    plan.changes().iter().any(|change| is_in_aws(change) && change.phases().next().is_some())
}

/// A resource that cannot be rebuilt is left out, with those that need what it would make.
pub(super) fn rebuild<'a>(plan: &'a Plan, graph: &Graph, notes: &mut Notes) -> AwsPart<'a> {
    let mut providers = Providers::of(plan);
    let mut changes = select::select(plan, &providers.roles());
    loop {
        let (mut part, mut remarks, mut left_out) = (AwsPart::default(), Vec::new(), HashSet::new());
        let (mut references, mut placeholders) = (References::new(plan, graph, &changes), Placeholders::default());
        for (index, change) in changes.iter().enumerate() {
            let mut arguments = Arguments::new(plan, change, &mut references, &mut placeholders);
            match pieces_of(change, index, &mut arguments, &providers.alias_of(plan, change)) {
                Some(pieces) => part.pieces.extend(pieces),
                None => left_out.extend([index]),
            }
            remarks.extend(arguments.remarks.into_iter().map(|remark| (change.address.as_str(), remark)));
        }
        if left_out.is_empty() {
            for (address, remark) in remarks {
                notes.made_up(address, remark);
            }
            order_earlier_apply(plan, &mut part.pieces);
            return AwsPart { known: references.known, providers, ..part };
        }
        changes =
            changes.into_iter().enumerate().filter(|(index, _)| !left_out.contains(index)).map(|(_, it)| it).collect();
    }
}

/// The name of the piece that has the resource at `index` before the change, or after it.
fn name_of(change: &Change, index: usize, side: Side) -> String {
    let (block, is_made) = (change.block(), side == Side::After && change.action.creates());
    format!("{}_aws{index}{}", block.rsplit('.').next().unwrap_or_default(), if is_made { "_new" } else { "" })
}

fn pieces_of<'a>(
    change: &'a Change,
    index: usize,
    arguments: &mut Arguments<'_, '_>,
    alias: &str,
) -> Option<Vec<Piece<'a>>> {
    let mut form = |side| {
        let mut body = arguments.of(side)?;
        body["provider"] = json!(format!("aws.{alias}"));
        Some(Form { body, claim: None })
    };
    let mut pieces = Vec::new();
    for &role in Role::all_of(change) {
        let name = name_of(change, index, if role == Role::Create { Side::After } else { Side::Before });
        let before = if role == Role::Create { None } else { Some(form(Side::Before)?) };
        let after = if matches!(role, Role::Destroy | Role::Forget) { None } else { Some(form(Side::After)?) };
        pieces.push(Piece { before, after, ..Piece::new(change, name, role) });
    }
    Some(pieces)
}

/// As the state has it, which also knows of `depends_on`.
fn order_earlier_apply(plan: &Plan, pieces: &mut [Piece<'_>]) {
    let mut existing: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for piece in pieces.iter().filter(|piece| piece.before.is_some()) {
        existing.entry(piece.change.block()).or_default().push(piece.block());
    }
    for piece in pieces {
        let needed =
            plan.stored_dependencies(&piece.change.address).iter().filter(|block| **block != piece.change.block());
        piece.origin =
            Origin::Applied { follows: needed.filter_map(|block| existing.get(block)).flatten().cloned().collect() };
    }
}
