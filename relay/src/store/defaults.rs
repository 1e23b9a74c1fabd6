//! Gives a new resource the values that its service would choose. With a made-up one in their place, a change that only
//! writes such a value down would look like a replacement.

use applyrace_model::json::entries;
use applyrace_model::type_table;
use rmpv::Value;

use super::filling::{Blanks, skeleton};
use crate::schema::{Block, Type};
use crate::values;

/// Sets those defaults of the type's row that `state` leaves to the service.
pub(super) fn set(state: &mut Value, type_name: &str, block: &Block, blanks: Blanks) {
    for (name, default) in type_table::row(type_name).into_iter().flat_map(|row| &row.defaults) {
        set_member(state, block, name, default, blanks);
    }
}

fn set_member(object: &mut Value, block: &Block, name: &str, default: &serde_json::Value, blanks: Blanks) {
    let Some(member) = block.get(name) else { return };
    let mut value = object[name].clone();
    let is_left_out = value.is_nil() || value.is_ext() || value.as_array().is_some_and(Vec::is_empty);
    match (&member.of_type, member.of_type.members()) {
        (Type::List(_), Some(inner)) => {
            if is_left_out {
                value = Value::Array(vec![left_to_the_service(inner, blanks)]);
            }
            if let Value::Array(items) = &mut value {
                for item in items {
                    for (name, default) in entries(&default[0]) {
                        set_member(item, inner, name, default, blanks);
                    }
                }
            }
        }
        (Type::Text | Type::Number | Type::Bool, _) if is_left_out => value = values::from_json(default),
        _ => {}
    }
    values::set(object, name, value);
}

/// A block with nothing set, whose computed attributes are still to be filled in.
fn left_to_the_service(block: &Block, blanks: Blanks) -> Value {
    let mut object = skeleton(block);
    for (name, member) in block {
        if member.is_computed && blanks == Blanks::Unknown {
            values::set(&mut object, name, values::unknown());
        }
    }
    object
}
