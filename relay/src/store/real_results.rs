//! Gives a data source the result that it had in the user's real plan. A provider is not told a block's address, so the
//! result is found by the arguments, which it repeats.

use applyrace_model::RealLookUp;
use applyrace_model::json::entries;
use applyrace_model::resource_types::Mode;
use rmpv::Value;
use serde_json::Value as Json;
use tonic::Status;

use super::StoreProvider;
use crate::schema::{SchemaMember, Type};
use crate::values;

/// A stub has no schema to say what is sensitive, and older tools leave that out of a plan. So a stub's data source
/// with one of these in its type gets no real result.
const KEEPERS_OF_SECRETS: [&str; 9] =
    ["secret", "vault", "sops", "password", "credential", "token", "key", "parameter", "variable"];

/// Puts the real values in a `result` that was made up. What is sensitive stays made up.
pub(super) fn lay_over(
    result: &mut Value,
    provider: &StoreProvider,
    type_name: &str,
    config: &Value,
) -> Result<(), Status> {
    let settings = provider.store.settings();
    if provider.is_stub() && KEEPERS_OF_SECRETS.iter().any(|word| type_name.contains(word)) {
        return Ok(());
    }
    let Some(real) = the_match(&settings.real_look_ups, type_name, config) else { return Ok(()) };
    for (name, member) in provider.block(Mode::Data, type_name)? {
        let is_given = !member.is_computed && !member.is_block || member.is_block && member.of_type.has_dynamic();
        if !is_given
            && !is_sensitive(member)
            && let Some(value) = real.values.get(name)
        {
            let value = with_stand_ins(value, &real.withheld[name], &values::to_json(&result[name.as_str()]));
            values::set(result, name, typed(&value, &member.of_type));
        }
    }
    Ok(())
}

/// Two blocks may ask the same of two accounts and get different results. Neither is then taken.
fn the_match<'r>(all: &'r [RealLookUp], type_name: &str, config: &Value) -> Option<&'r RealLookUp> {
    let config = values::to_json(config);
    let mut matches = all.iter().filter(|it| it.type_name == type_name && repeats(&it.values, &it.withheld, &config));
    let first = matches.next()?;
    matches.all(|other| other.values == first.values).then_some(first)
}

/// Whether a result has all that `given` sets. The elements of a set come in any order.
fn repeats(result: &Json, withheld: &Json, given: &Json) -> bool {
    match (given, result) {
        _ if *withheld == true => true,
        (Json::Null, _) => true,
        (Json::Array(given), _) if given.is_empty() => true,
        (Json::Array(given), Json::Array(items)) => {
            let is_there = |one| items.iter().enumerate().any(|(index, item)| repeats(item, &withheld[index], one));
            given.len() == items.len() && given.iter().all(is_there)
        }
        (Json::Object(given), _) => given.iter().all(|(key, one)| repeats(&result[key], &withheld[key], one)),
        // A stub takes `"5"` as it is written, where the real provider has a number.
        _ => given.to_string().trim_matches('"') == result.to_string().trim_matches('"'),
    }
}

fn is_sensitive(member: &SchemaMember) -> bool {
    member.is_sensitive || member.of_type.members().is_some_and(|inner| inner.values().any(is_sensitive))
}

/// `real`, with the made-up value in the place of each part that was withheld.
fn with_stand_ins(real: &Json, withheld: &Json, made_up: &Json) -> Json {
    match (withheld, real) {
        (Json::Bool(true), _) => made_up.clone(),
        (Json::Object(_), _) => {
            entries(real).map(|(key, it)| (key, with_stand_ins(it, &withheld[key], &made_up[key]))).collect()
        }
        (Json::Array(_), Json::Array(items)) => {
            items.iter().enumerate().map(|(index, it)| with_stand_ins(it, &withheld[index], &made_up[index])).collect()
        }
        _ => real.clone(),
    }
}

/// The value as this type. The real plan may be of another version of the provider, with other attributes.
fn typed(value: &Json, of_type: &Type) -> Value {
    match (of_type, value) {
        (_, Json::Null) => Value::Nil,
        (Type::Dynamic, _) => values::dynamic(value),
        (Type::Text, Json::String(_)) | (Type::Number, Json::Number(_)) | (Type::Bool, Json::Bool(_)) => {
            values::from_json(value)
        }
        (Type::Text, Json::Number(_) | Json::Bool(_)) => value.to_string().into(),
        (Type::List(element), Json::Array(items)) => Value::Array(items.iter().map(|it| typed(it, element)).collect()),
        (Type::Tuple(types), _) => {
            Value::Array(types.iter().enumerate().map(|(index, it)| typed(&value[index], it)).collect())
        }
        (Type::Map(element), Json::Object(all)) => {
            Value::Map(all.iter().map(|(key, it)| (key.as_str().into(), typed(it, element))).collect())
        }
        (Type::Object(block), Json::Object(_)) => Value::Map(
            block.iter().map(|(name, it)| (name.as_str().into(), typed(&value[name], &it.of_type))).collect(),
        ),
        _ => Value::Nil,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_result_is_taken_only_if_the_arguments_lead_to_no_other() {
        let real = |values| RealLookUp::new(String::new(), "vpc".into(), values, &Json::Null, &Default::default());
        let all = [
            real(json!({"id": "a", "filter": [{"name": "x"}, {"name": "y"}]})),
            real(json!({"id": "b", "filter": [{"name": "x"}]})),
        ];
        let id = |config: Json| Some(the_match(&all, "vpc", &values::from_json(&config))?.values["id"].clone());
        assert_eq!(id(json!({"id": null, "filter": [{"name": "y"}, {"name": "x"}]})), Some(json!("a")));
        assert_eq!(id(json!({"id": null, "filter": [{"name": "x"}]})), Some(json!("b")));
        assert_eq!(id(json!({"id": null, "filter": [{"name": "z"}]})), None);
        assert_eq!(id(json!({"id": null, "filter": []})), None);
    }
}
