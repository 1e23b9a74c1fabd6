//! What is known of AWS and its provider that neither the models nor the emulator say. It is all in `knowledge.yaml`.

use std::sync::LazyLock;

use applyrace_engine::gate::inbox::Lock;
use applyrace_engine::search::{AccessReason, Footprint, digest};
use serde::Deserialize;
use serde_json::Value;

use crate::action::ActionEffect;
use crate::conflicts::mode_of;
use crate::emulator::Question;

const TEXT: &str = include_str!("knowledge.yaml");

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Knowledge {
    parts: Vec<PartRule>,
    locks: Vec<LockRule>,
    pub(crate) supplies: Vec<SupplyRule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PartRule {
    service: String,
    nouns: Vec<String>,
    pub(crate) within: String,
    pub(crate) by: Vec<String>,
    /// The further members that tell two parts apart, though their calls conflict.
    #[serde(default)]
    pub(crate) and_by: Vec<String>,
    pub(crate) batch: Option<Batch>,
}

/// How one call lists several changes of parts.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Batch {
    /// The member that each change begins with.
    pub(crate) begins_with: String,
    /// Its value for a change that removes the part.
    pub(crate) removal: String,
}

/// A mutex that the aws provider takes for some types of resource.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LockRule {
    r#type: String,
    /// With none, there is one lock for the type.
    on: Option<String>,
    apart_by: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SupplyRule {
    pub(crate) what: String,
    pub(crate) service: String,
    /// How the last part of its ARN, or its id, begins.
    pub(crate) prefix: Option<String>,
    /// The stems of the members that give it by name.
    #[serde(default)]
    pub(crate) stems: Vec<String>,
    /// `TYPE.ATTRIBUTE`, of the resource that would make it.
    pub(crate) made_by: Option<String>,
    pub(crate) calls: Vec<Question>,
}

pub(crate) fn knowledge() -> &'static Knowledge {
    static KNOWLEDGE: LazyLock<Knowledge> = LazyLock::new(|| serde_saphyr::from_str(TEXT).unwrap_or_default());
    &KNOWLEDGE
}

impl Knowledge {
    pub(crate) fn part(&self, service: &str, noun: &str) -> Option<&PartRule> {
        self.parts.iter().find(|part| part.service == service && part.nouns.iter().any(|own| own == noun))
    }
}

impl LockRule {
    /// The lock that operations on this type take, if there is one.
    pub fn of(resource_type: &str) -> Option<&'static Self> {
        let all = applyrace_model::providers::is_in_aws(resource_type).then(|| &knowledge().locks)?;
        all.iter().find(|rule| crate::policy::matches(&rule.r#type, resource_type))
    }

    /// For an operation on the resource with these attributes.
    pub fn lock(&self, effect: ActionEffect, attribute: impl Fn(&str) -> String) -> Lock {
        let (key, mut footprint) = (digest(&(&self.r#type, self.on.as_deref().map(&attribute))), Footprint::default());
        footprint.add(&(key, attribute(&self.apart_by)), mode_of(effect), AccessReason::Object);
        Lock { key, footprint }
    }
}

/// The question with each `$NAME` in it filled in. `None` if one has no value.
pub(crate) fn filled(question: &Question, value_of: &dyn Fn(&str) -> Option<String>) -> Option<Question> {
    fn fill(value: &Value, value_of: &dyn Fn(&str) -> Option<String>) -> Option<Value> {
        Some(match value {
            Value::String(text) => text.strip_prefix('$').map_or(Some(text.clone()), value_of)?.into(),
            Value::Array(items) => items.iter().map(|item| fill(item, value_of)).collect::<Option<_>>()?,
            Value::Object(all) => {
                all.iter().map(|(key, it)| Some((key, fill(it, value_of)?))).collect::<Option<_>>()?
            }
            other => other.clone(),
        })
    }
    serde_json::from_value(fill(&serde_json::to_value(question).ok()?, value_of)?).ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_file_is_valid() {
        assert!(!serde_saphyr::from_str::<super::Knowledge>(super::TEXT).unwrap().supplies.is_empty());
    }
}
