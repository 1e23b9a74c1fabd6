//! What remedies come to in a configuration, whatever its syntax.

use super::blocks::Blocks;
use super::depends_on::DependsOn;
use super::{FixObstacle, Remedy};
use crate::object;
use crate::plan::{Plan, Side, address};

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

/// The edits for remedies that have the addresses of `plan`. A first apply needs none.
pub fn edits(plan: &Plan, remedies: &[Remedy]) -> Result<Vec<Edit>, FixObstacle> {
    let blocks = Blocks::new(plan);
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
                let successor = change(one)?;
                let block =
                    object::claims(successor, Side::After).pop().and_then(|claim| blocks.import(successor, &claim));
                EditKind::Add(block.ok_or_else(|| FixObstacle::NoImportId(one.clone()))?)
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
    };
    edits.iter().map(text).collect::<Vec<_>>().join("\n")
}
