//! The `moved` blocks that keep the objects of a plan's successions.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Remedy;
use crate::plan::{Action, Change, Plan, address};
use crate::succession::Succession;

/// Returns a move for each pair, after a new name for each block that is in the way.
///
/// The tool refuses to move an instance that is still declared, and skips a move to one that is in the state. So where
/// a `count` shifts, the block gets another name, and all its instances move there.
pub(super) fn remedies(plan: &Plan, pairs: &[&Succession<'_>]) -> Vec<Remedy> {
    let sources = pairs.iter().map(|pair| pair.old).filter(|old| old.action != Action::Delete);
    let targets = pairs.iter().map(|pair| pair.new).filter(|new| new.action != Action::Create);
    let labels: BTreeMap<String, String> =
        sources.chain(targets).map(Change::block).map(|block| (block.clone(), free_label(plan, &block))).collect();
    let destination = |change: &Change| {
        let Some(label) = labels.get(&change.block()) else { return change.address.clone() };
        let address::Instance { name, key, .. } = address::Instance::parse(&change.address);
        format!("{}{label}{key}", &change.address[..change.address.len() - name.len() - key.len()])
    };
    let relabel = |(block, label): (&String, &String)| Remedy::Relabel { block: block.clone(), label: label.clone() };
    let mut remedies: Vec<Remedy> = labels.iter().map(relabel).collect();
    remedies
        .extend(pairs.iter().map(|pair| Remedy::Move { from: pair.old.address.clone(), to: destination(pair.new) }));
    let paired: BTreeSet<&String> = pairs.iter().flat_map(|pair| [&pair.old.address, &pair.new.address]).collect();
    for change in plan.changes().iter().filter(|change| change.action != Action::Create && change.action.survives()) {
        if labels.contains_key(&change.block()) && !paired.contains(&change.address) {
            remedies.push(Remedy::Move { from: change.address.clone(), to: destination(change) });
        }
    }
    remedies
}

fn free_label(plan: &Plan, block: &str) -> String {
    let is_free = |number: &usize| {
        let other = format!("{block}_v{number}");
        !plan.declares(&other) && plan.changes().iter().all(|change| address::block(change.earlier_address()) != other)
    };
    format!("{}_v{}", address::Instance::parse(block).name, (2..).find(is_free).unwrap_or_default())
}

/// Joins the moves of all the instances of a resource, or of all that is in a module, into one. That one also holds
/// where the root has other instances than here.
pub(super) struct WholeMoves<'p> {
    plan: &'p Plan,
    changes: BTreeMap<&'p str, &'p Change>,
    moves: HashMap<&'p str, &'p str>,
    judged: HashMap<(&'p str, &'p str), bool>,
}

fn is_a_module(start: &str) -> bool {
    address::Instance::parse(start).resource_type == "module"
}

impl<'p> WholeMoves<'p> {
    pub(super) fn new(plan: &'p Plan, remedies: &'p [Remedy]) -> Self {
        let mut moves = HashMap::new();
        for remedy in remedies {
            if let Remedy::Move { from, to } = remedy {
                moves.insert(from.as_str(), to.as_str());
            }
        }
        let changes = plan.all().map(|change| (change.address.as_str(), change)).collect();
        Self { plan, changes, moves, judged: HashMap::new() }
    }

    /// Returns the largest move that this one is a part of, if there is one.
    pub(super) fn around(&mut self, from: &'p str, to: &'p str) -> Option<(&'p str, &'p str)> {
        let ends = address::dots(from).into_iter().chain([from.len()]);
        let mut cuts = ends.flat_map(|end| [end - address::Instance::parse(&from[..end]).key.len(), end]);
        cuts.find_map(|cut| {
            let (old, rest) = from.split_at(cut);
            let new = to.strip_suffix(rest)?;
            let is_a_resource = !rest.is_empty() && rest == address::Instance::parse(from).key;
            let is_whole = is_a_resource || is_a_module(old) && is_a_module(new);
            (is_whole && old != new && self.moves_all(old, new)).then_some((old, new))
        })
    }

    fn under(&self, start: &'p str) -> impl Iterator<Item = (&'p str, &'p Change)> {
        let following = self
            .changes
            .range(start..)
            .map_while(move |(address, change)| Some((address.strip_prefix(start)?, *change)));
        following.filter(|(rest, _)| rest.is_empty() || rest.starts_with(['.', '[']))
    }

    fn moves_all(&mut self, old: &'p str, new: &'p str) -> bool {
        if let Some(known) = self.judged.get(&(old, new)) {
            return *known;
        }
        let goes_along = |(rest, change): (&str, &Change)| {
            let there = format!("{new}{rest}");
            let is_meant =
                self.moves.get(change.address.as_str()).map_or(!self.changes.contains_key(&*there), |to| *to == there);
            change.action == Action::Delete && change.previous_address.is_none() && is_meant
        };
        let block = address::block(old);
        let is_declared = !old.ends_with(']')
            && block != address::block(new)
            && self.plan.configuration().references().contains_key(&block);
        let moves_all = !is_declared
            && self.under(old).all(goes_along)
            && self.under(new).all(|(_, change)| change.action == Action::Create);
        self.judged.insert((old, new), moves_all);
        moves_all
    }
}
