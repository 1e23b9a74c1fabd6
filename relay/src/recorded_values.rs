//! Repeats what a provider made up the first time that it created a resource, such as a random name or a key.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use applyrace_model::protobuf;
use applyrace_model::providers::{ProviderRole, role_of};
use async_trait::async_trait;
use bytes::Bytes;
use rmpv::Value;
use serde::{Deserialize, Serialize};
use tonic::Status;

use crate::fields::applied::{DIAGNOSTICS, STATE as NEW_STATE};
use crate::fields::change::{PLANNED_STATE, PRIOR_STATE};
use crate::{Method, Provider, ProviderReply, ProviderRequest, digest, lock, values};

/// The types whose values are not secret and do not run out.
const SAVED: [&str; 8] = [
    "random_id",
    "random_integer",
    "random_pet",
    "random_string",
    "random_uuid",
    "null_resource",
    "time_offset",
    "time_static",
];

/// Which configuration made a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ValueSet {
    /// The one before the change.
    Before,
    /// The one after it.
    After,
    /// The one that makes what the others expect to find.
    Seed,
    /// The same as `After`, once a state has been lost with what it had made up.
    Again,
}

type Attributes = BTreeMap<String, Value>;

/// For each side and address, the attributes that were made up, as a schedule holds them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SavedValues(BTreeMap<ValueSet, BTreeMap<String, BTreeMap<String, serde_json::Value>>>);

#[derive(Default)]
struct Known {
    /// The values made so far, by side, address and a digest of the planned attributes.
    given: HashMap<(ValueSet, String, u64), Attributes>,
    saved: SavedValues,
}

/// Its clones share what it has learnt.
#[derive(Clone, Default)]
pub struct RecordedValues(Arc<Mutex<Known>>);

/// A creation whose answer is repeated.
struct Creation {
    key: (ValueSet, String, u64),
    planned: Value,
    may_be_saved: bool,
}

/// A provider that makes each value up only once. Only a call that has its address is repeated.
pub struct Repeating {
    /// What has been made up so far.
    pub recorded_values: RecordedValues,
    /// Whose resources are being made.
    pub side: ValueSet,
    /// The provider.
    pub inner: Box<dyn Provider>,
}

#[async_trait]
impl Provider for Repeating {
    async fn call(&self, call: ProviderRequest) -> Result<ProviderReply, Status> {
        let creation = match &call.address {
            Some(address) if call.method == Method::Apply => {
                Creation::of(self.side, address.clone(), &call.type_name(), &call.request)
            }
            _ => None,
        };
        let Some(creation) = creation else { return self.inner.call(call).await };
        Ok(ProviderReply::One(match self.recorded_values.repeat(&creation) {
            Some(first) => first,
            None => self.recorded_values.learn(&creation, self.inner.ask(call).await?),
        }))
    }
}

impl Creation {
    fn of(side: ValueSet, address: String, resource_type: &str, call: &Bytes) -> Option<Self> {
        (role_of(resource_type) == Some(ProviderRole::Generator) && values::read(call, PRIOR_STATE).is_nil()).then(
            || Self {
                key: (side, address, digest(&protobuf::field(call, PLANNED_STATE))),
                planned: values::read(call, PLANNED_STATE),
                may_be_saved: SAVED.iter().any(|prefix| resource_type.starts_with(prefix)),
            },
        )
    }

    fn unknown(&self) -> impl Iterator<Item = &str> {
        values::entries(&self.planned).filter(|(_, value)| values::is_unknown(value)).map(|(name, _)| name)
    }
}

/// A schedule may be a stranger's, and its values may reach a command. So only numbers and plain words are kept.
fn plain(value: &serde_json::Value) -> Option<Value> {
    let is_plain = |text: &&str| text.chars().all(|c| c.is_ascii_alphanumeric() || "_-+=/:".contains(c));
    let word = value.as_str().filter(is_plain).map(Value::from);
    word.or(value.as_i64().map(Value::from)).or(value.as_null().map(|()| Value::Nil))
}

impl RecordedValues {
    /// With the values of a schedule.
    pub fn starting_from(saved: SavedValues) -> Self {
        Self(Arc::new(Mutex::new(Known { saved, ..Known::default() })))
    }

    /// The values to save, without the resources that have a text that `is_secret`.
    pub fn saved(&self, is_secret: impl Fn(&str) -> bool) -> SavedValues {
        let mut saved = lock(&self.0).saved.clone();
        for resources in saved.0.values_mut() {
            resources.retain(|address, made| {
                !is_secret(address) && !made.values().filter_map(|value| value.as_str()).any(&is_secret)
            });
        }
        saved
    }

    /// The answer that it had before, if it has had one.
    fn repeat(&self, creation: &Creation) -> Option<Bytes> {
        let (known, mut state) = (lock(&self.0), creation.planned.clone());
        let (side, address, _) = &creation.key;
        let saved = known.saved.0.get(side).and_then(|saved| saved.get(address));
        let given = known.given.get(&creation.key);
        // What was saved of other arguments does not fit these.
        let was_made_before = known.given.keys().any(|(other, name, _)| (other, name) == (side, address));
        let saved = if creation.may_be_saved && !was_made_before { saved } else { None };
        for name in creation.unknown() {
            let value = given.and_then(|given| given.get(name).cloned()).or_else(|| plain(saved?.get(name)?))?;
            values::set(&mut state, name, value);
        }
        (given.is_some() || saved.is_some()).then(|| values::write(&Bytes::new(), NEW_STATE, &state))
    }

    /// Takes in the provider's answer. If another worker's came first, it is that one that stands.
    fn learn(&self, creation: &Creation, answer: Bytes) -> Bytes {
        let state = values::read(&answer, NEW_STATE);
        if state.is_nil() || !protobuf::field(&answer, DIAGNOSTICS).is_empty() {
            return answer;
        }
        if let Some(first) = self.repeat(creation) {
            return first;
        }
        let made: Attributes = creation.unknown().map(|name| (name.to_owned(), state[name].clone())).collect();
        let as_json = |(name, value): (&String, &Value)| {
            let json = value.as_str().map(Into::into).or(value.as_i64().map(Into::into));
            let json = json.or(value.is_nil().then_some(serde_json::Value::Null));
            Some((name.clone(), json.filter(|json| plain(json).is_some())?))
        };
        let (mut known, (side, address, _)) = (lock(&self.0), creation.key.clone());
        if creation.may_be_saved
            && let Some(saved) = made.iter().map(as_json).collect::<Option<_>>()
        {
            known.saved.0.entry(side).or_default().entry(address).or_insert(saved);
        }
        known.given.insert(creation.key.clone(), made);
        answer
    }
}

impl SavedValues {
    /// Whether nothing was made up.
    pub fn is_empty(&self) -> bool {
        self.0.values().all(BTreeMap::is_empty)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn state(field: u32, id: Value) -> Bytes {
        values::write(&Bytes::new(), field, &Value::Map(vec![("id".into(), id)]))
    }

    fn creation(address: &str) -> Creation {
        let call = state(PLANNED_STATE, Value::Ext(0, vec![0]));
        Creation::of(ValueSet::After, address.to_owned(), address.split('.').next().unwrap(), &call).unwrap()
    }

    #[test]
    fn each_address_repeats_its_own_answer_and_no_secret_is_saved() {
        let recorded_values = RecordedValues::default();
        let made = [("random_id.a", "one"), ("random_id.b", "two"), ("random_password.c", "three")];
        for (address, id) in made {
            assert!(recorded_values.repeat(&creation(address)).is_none());
            recorded_values.learn(&creation(address), state(NEW_STATE, id.into()));
        }
        for (address, id) in made {
            assert_eq!(recorded_values.repeat(&creation(address)), Some(state(NEW_STATE, id.into())));
        }
        let saved = serde_json::to_string(&recorded_values.saved(|text| text == "two")).unwrap();
        assert_eq!(saved, r#"{"after":{"random_id.a":{"id":"one"}}}"#);
    }

    #[test]
    fn a_schedule_can_put_only_a_plain_word_into_a_value() {
        for (id, is_used) in [("a1-b2", true), ("a; touch b", false), ("$(b)", false), ("../b", false)] {
            let saved = serde_json::json!({"after": {"random_id.a": {"id": id}}});
            let recorded_values = RecordedValues::starting_from(serde_json::from_value(saved).unwrap());
            assert_eq!(recorded_values.repeat(&creation("random_id.a")).is_some(), is_used, "{id}");
        }
    }
}
