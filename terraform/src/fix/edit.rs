//! What remedies come to in a configuration, whatever its syntax.

use applyrace_model::{known, type_table};

use super::blocks::{self, Blocks};
use super::depends_on::DependsOn;
use super::moves::WholeMoves;
use super::{FixFacts, FixObstacle, Remedy};
use crate::object;
use crate::plan::{Change, Plan, Side, address};
use crate::succession;

const CREATE_FIRST: &str = "create_before_destroy";

/// One change to a configuration.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit(pub(super) EditKind);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum EditKind {
    /// Blocks for the root module.
    Add(String),
    /// In the block at this address.
    Set(String, ArgumentEdit),
    /// Another name for the block at this address.
    Relabel(String, String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct ArgumentEdit {
    /// A nested block, which is made if need be.
    pub(super) within: Option<&'static str>,
    pub(super) name: &'static str,
    pub(super) value: ArgumentValue,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum ArgumentValue {
    True,
    /// False is the default, so it is written only over another value.
    False,
    /// A string, in which `${` interpolates.
    Template(String),
    /// One more reference in a list.
    Entry(String),
    /// The expression of the name, which this argument takes the place of, cut to so many characters if any.
    OfTheName(Option<usize>),
}

impl ArgumentValue {
    pub(super) fn native(&self) -> String {
        match self {
            Self::Entry(reference) => format!("[{reference}]"),
            other => other.json().to_string(),
        }
    }

    pub(super) fn json(&self) -> serde_json::Value {
        match self {
            Self::True => true.into(),
            Self::False => false.into(),
            Self::Template(text) => text.as_str().into(),
            Self::Entry(reference) => [reference.as_str()].into(),
            Self::OfTheName(_) => "what the name was, which goes".into(),
        }
    }
}

impl ArgumentEdit {
    /// Returns the setting's lines in the native syntax.
    pub(super) fn lines(&self) -> Vec<String> {
        let line = format!("{} = {}", self.name, self.value.native());
        match self.within {
            Some(block) => vec![format!("{block} {{"), format!("  {line}"), "}".to_owned()],
            None => vec![line],
        }
    }
}

/// Returns the argument that lets the provider choose the end of a name which the change keeps, if the type has one.
pub(super) fn prefix_argument(change: &Change) -> Option<&'static str> {
    ["name_prefix", "node_group_name_prefix"].into_iter().find(|prefix| {
        let name = prefix.trim_end_matches("_prefix");
        change.before.get(prefix).is_some()
            && change.before[name].is_string()
            && change.before[name] == change.after[name]
    })
}

/// The edits for remedies that have the addresses of `plan`. A first apply needs none.
pub fn edits(plan: &Plan, facts: &FixFacts, remedies: &[Remedy]) -> Result<Vec<Edit>, FixObstacle> {
    let blocks = Blocks::new(plan, facts.versions.removed_form());
    let current = plan.all().filter(|change| change.deposed.is_none());
    let changes: std::collections::HashMap<_, _> = current.map(|change| (&change.address, change)).collect();
    let change =
        |address| changes.get(address).copied().ok_or_else(|| FixObstacle::NotEditable(String::clone(address)));
    let set = |address: &str, within, name, value| {
        EditKind::Set(address::block(address), ArgumentEdit { within, name, value })
    };
    let mut edits = Vec::new();
    for remedy in remedies {
        let needs_blocks = !matches!(remedy, Remedy::Move { .. } | Remedy::Forget(_) | Remedy::ApplyFirst(_));
        if needs_blocks && !remedy.addresses().iter().all(|address| plan.declares(address)) {
            return Err(FixObstacle::Pointless);
        }
        let edit = Edit(match remedy {
            Remedy::Move { from, to } => EditKind::Add(blocks.moved(change(from)?, to)),
            Remedy::Forget(one) => EditKind::Add(blocks.removed(change(one)?)),
            Remedy::Import(one) => {
                let id = facts.import_ids.get(one).ok_or_else(|| FixObstacle::NoImportId(one.clone()))?;
                EditKind::Add(blocks::import(one, id))
            }
            Remedy::Relabel { block, label } => EditKind::Relabel(block.clone(), label.clone()),
            Remedy::CreateFirstUnderAnotherName(one) => {
                let argument = prefix_argument(change(one)?).ok_or(FixObstacle::Pointless)?;
                let longest = type_table::row(&change(one)?.resource_type).and_then(|row| row.longest_prefix);
                let prefix = Edit(set(one, None, argument, ArgumentValue::OfTheName(longest)));
                edits.extend(Some(prefix).filter(|edit| !edits.contains(edit)));
                set(one, Some("lifecycle"), CREATE_FIRST, ArgumentValue::True)
            }
            Remedy::OwnManager(one) => set(one, None, "field_manager", ArgumentValue::Template(manager_of(one))),
            Remedy::Depend { dependent, needed } => {
                let DependsOn { block, entry } = DependsOn::between(dependent, needed).ok_or(FixObstacle::Pointless)?;
                set(&block, None, "depends_on", ArgumentValue::Entry(entry))
            }
            Remedy::CreateFirst(one) => set(one, Some("lifecycle"), CREATE_FIRST, ArgumentValue::True),
            Remedy::DestroyFirst(one) => set(one, Some("lifecycle"), CREATE_FIRST, ArgumentValue::False),
            Remedy::Enable(one, argument) => set(one, None, argument, ArgumentValue::True),
            Remedy::ApplyFirst(_) => continue,
        });
        if matches!(edit.0, EditKind::Add(_)) || !edits.contains(&edit) {
            edits.push(edit);
        }
    }
    Ok(edits)
}

/// The same edits as the user gets them, with whatever the user has to know. Moves are joined where that can be done.
/// It fails for what is not safe to hand over, whatever a race would say.
pub fn for_the_user(
    plan: &Plan,
    facts: &FixFacts,
    remedies: &[Remedy],
) -> Result<(Vec<Edit>, Vec<String>), FixObstacle> {
    let (mut whole_moves, mut all, mut notes) = (WholeMoves::new(plan, remedies), Vec::new(), Vec::new());
    let mut rest = Vec::new();
    for remedy in remedies {
        notes.extend(facts.versions.needs(remedy)?.map(|versions| format!("It needs {versions}.")));
        notes.extend(caution(plan, remedy)?);
        let whole = if let Remedy::Move { from, to } = remedy { whole_moves.around(from, to) } else { None };
        let written = match remedy {
            _ if whole.is_some_and(|(from, to)| !from.contains('"') && !to.contains('"')) => Vec::new(),
            Remedy::Move { .. } | Remedy::Forget(_) | Remedy::Import(_) | Remedy::ApplyFirst(_) => remedy.addresses(),
            _ => Vec::new(),
        };
        if let Some(address) = written.into_iter().find(|address| facts.made_up_keys.contains(*address)) {
            return Err(FixObstacle::MadeUpKey(address::block(address)));
        }
        match whole.map(|(from, to)| Edit(EditKind::Add(blocks::moved(from, to)))) {
            Some(edit) if all.contains(&edit) => {}
            Some(edit) => all.push(edit),
            None => rest.push(remedy.clone()),
        }
    }
    all.extend(edits(plan, facts, &rest)?);
    let mut seen = std::collections::HashSet::new();
    notes.retain(|note| seen.insert(note.clone()));
    Ok((all, notes))
}

/// Returns what a remedy costs besides its edit. One that would delete data before its successor is there is refused.
fn caution(plan: &Plan, remedy: &Remedy) -> Result<Option<String>, FixObstacle> {
    if let Remedy::Relabel { block, .. } = remedy {
        let caution = "so if it has other instances with values that the repository lacks, move those too";
        return Ok(Some(format!("{block} gets another name, {caution}.")));
    }
    let (Remedy::ApplyFirst(one) | Remedy::DestroyFirst(one) | Remedy::CreateFirstUnderAnotherName(one)) = remedy
    else {
        return Ok(None);
    };
    let Some(change) = plan.changes().iter().find(|change| change.address == *one && succession::goes(change)) else {
        return Ok(None);
    };
    let title = succession::title(change);
    Ok(Some(match remedy {
        Remedy::CreateFirstUnderAnotherName(_) => {
            format!("{title} gets another name, so whatever spells that name out has to follow.")
        }
        _ if may_hold_anything(change) => return Err(FixObstacle::DestroysDataFirst(one.clone())),
        Remedy::ApplyFirst(_) if !change.action.writes() => {
            format!("{title} is missing from the first apply on, until anything takes its place.")
        }
        _ => format!("{title} is missing until its successor is made."),
    }))
}

fn may_hold_anything(change: &Change) -> bool {
    let is_a_container =
        |object: &applyrace_model::ObjectId| object.is(&known::NAMESPACE) || object.is(&known::DEFINITION);
    succession::may_hold_data(change)
        || object::claims(change, Side::Before).iter().any(|claim| is_a_container(&claim.object))
}

/// The block's address, with a key for each instance.
fn manager_of(address: &str) -> String {
    let key = match address {
        _ if address.ends_with("\"]") => "-${each.key}",
        _ if address.ends_with(']') => "-${count.index}",
        _ => "",
    };
    let block = address::block(address);
    let parts: Vec<&str> = block.split('.').collect();
    let names: Vec<&str> = parts.iter().skip(1).step_by(2).copied().collect();
    format!("terraform-{}{key}", names.join("-"))
}

/// The edits as text for a person to put in.
pub fn to_paste(edits: &[Edit]) -> String {
    let text = |Edit(kind): &Edit| match kind {
        EditKind::Add(blocks) => blocks.clone(),
        EditKind::Set(block, setting) => format!("# In {block}:\n{}\n", setting.lines().join("\n")),
        EditKind::Relabel(block, label) => format!("# Rename {block} to {label}, with every reference to it.\n"),
    };
    edits.iter().map(text).collect::<Vec<_>>().join("\n")
}
