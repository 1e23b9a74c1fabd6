//! What remedies come to in a configuration, whatever its syntax.

use super::blocks::Blocks;
use super::depends_on::DependsOn;
use super::{Obstacle, Remedy};
use crate::object;
use crate::plan::{Plan, Side, address};

const CREATE_FIRST: &str = "create_before_destroy";

/// One change to a configuration.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit(pub(super) Kind);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// Blocks for the root module.
    Add(String),
    /// In the block at this address.
    Set(String, Setting),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Setting {
    /// A nested block, which is made if need be.
    pub(super) within: Option<&'static str>,
    pub(super) name: &'static str,
    pub(super) value: Value,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Value {
    True,
    /// It is the default, so it is written only over another value.
    False,
    /// A string, in which `${` interpolates.
    Template(String),
    /// One more reference in a list.
    Entry(String),
}

impl Value {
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

impl Setting {
    /// Its lines in the native syntax.
    pub(super) fn lines(&self) -> Vec<String> {
        let line = format!("{} = {}", self.name, self.value.native());
        match self.within {
            Some(block) => vec![format!("{block} {{"), format!("  {line}"), "}".to_owned()],
            None => vec![line],
        }
    }
}

/// The edits for remedies that have the addresses of `plan`. A first apply needs none.
pub fn edits(plan: &Plan, remedies: &[Remedy]) -> Result<Vec<Edit>, Obstacle> {
    let blocks = Blocks::new(plan);
    let current = plan.all().filter(|change| change.deposed.is_none());
    let changes: std::collections::HashMap<_, _> = current.map(|change| (&change.address, change)).collect();
    let change = |address| changes.get(address).copied().ok_or_else(|| Obstacle::NotEditable(String::clone(address)));
    let set = |address: &str, within, name, value| Kind::Set(address::block(address), Setting { within, name, value });
    let mut edits = Vec::new();
    for remedy in remedies {
        let needs_blocks = !matches!(remedy, Remedy::Move { .. } | Remedy::Forget(_) | Remedy::ApplyFirst(_));
        if needs_blocks && !remedy.addresses().iter().all(|address| plan.declares(address)) {
            return Err(Obstacle::Pointless);
        }
        let edit = Edit(match remedy {
            Remedy::Move { from, to } => Kind::Add(blocks.moved(change(from)?, to)),
            Remedy::Forget(one) => Kind::Add(blocks.removed(change(one)?)),
            Remedy::Import(one) => {
                let heir = change(one)?;
                let block = object::claims(heir, Side::After).pop().and_then(|claim| blocks.import(heir, &claim));
                Kind::Add(block.ok_or_else(|| Obstacle::NoImportId(one.clone()))?)
            }
            Remedy::OwnManager(one) => set(one, None, "field_manager", Value::Template(manager_of(one))),
            Remedy::Depend { dependent, needed } => {
                let DependsOn { block, entry } = DependsOn::between(dependent, needed).ok_or(Obstacle::Pointless)?;
                set(&block, None, "depends_on", Value::Entry(entry))
            }
            Remedy::CreateFirst(one) => set(one, Some("lifecycle"), CREATE_FIRST, Value::True),
            Remedy::DestroyFirst(one) => set(one, Some("lifecycle"), CREATE_FIRST, Value::False),
            Remedy::Enable(one, argument) => set(one, None, argument, Value::True),
            Remedy::ApplyFirst(_) => continue,
        });
        if matches!(edit.0, Kind::Add(_)) || !edits.contains(&edit) {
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
        Kind::Add(blocks) => blocks.clone(),
        Kind::Set(block, setting) => format!("# In {block}:\n{}\n", setting.lines().join("\n")),
    };
    edits.iter().map(text).collect::<Vec<_>>().join("\n")
}
