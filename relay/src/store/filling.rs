//! Fills in the attributes that a server would have set.

use applyrace_model::placeholder::{self, Maker};
use applyrace_model::resource_types::{naming_arguments, words};
use applyrace_model::shape::{Shape, Sort};
use rmpv::Value;

use crate::schema::{Block, Type};
use crate::values;

/// A list of objects that nothing reads is left empty from this depth on. Some schemas nest without end.
const MAX_UNUSED_DEPTH: usize = 2;

/// Which attributes are filled in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Blanks {
    /// The attributes that a provider's plan has left unknown.
    Unknown,
    /// The computed ones that a resource's configuration leaves out. No provider has planned it.
    Unplanned,
    /// The computed ones that a look-up leaves out. They are its result.
    Result,
}

/// One resource or look-up.
pub(super) struct Filling<'a> {
    pub(super) type_name: &'a str,
    pub(super) block: &'a Block,
    /// What the configuration reads of it.
    pub(super) used: &'a Shape,
    pub(super) maker: Maker,
    pub(super) blanks: Blanks,
}

impl Filling<'_> {
    /// `state` with its blanks filled: from `known` where that has a value, and otherwise made up.
    pub(super) fn fill(&self, mut state: Value, known: &[&Value]) -> Value {
        let noun = words(self.type_name).collect::<Vec<_>>().join("_");
        let name =
            naming_arguments(self.type_name).iter().find_map(|it| values::text(&state[it.as_str()]).map(str::to_owned));
        let Value::Map(entries) = &mut state else { return state };
        for (key, value) in entries {
            let Some((key, member)) = key.as_str().and_then(|key| self.block.get_key_value(key)) else { continue };
            // A configuration has an empty list for a block that it leaves to the provider.
            let is_left_out = |it: &Value| it.is_nil() || member.is_block && it.as_array().is_some_and(Vec::is_empty);
            let given =
                known.iter().map(|state| &state[key.as_str()]).find(|it| !is_left_out(it) && !values::is_unknown(it));
            if member.is_write_only {
                *value = Value::Nil;
            } else if let Some(given) = given
                && self.is_blank(value, member.is_computed)
            {
                *value = given.clone();
            } else if self.is_blank(value, member.is_computed) && ["id", "arn", "name"].contains(&key.as_str()) {
                *value = self.identifier(key, &noun, name.as_deref(), &member.of_type);
            }
        }
        self.fill_block(&mut state, self.block, self.used, &noun, &self.maker);
        state
    }

    fn is_blank(&self, value: &Value, is_computed: bool) -> bool {
        match self.blanks {
            Blanks::Unknown => value.is_ext(),
            Blanks::Unplanned | Blanks::Result => value.is_nil() && is_computed,
        }
    }

    /// Most objects that have a name are known by it, and their ARN ends in it.
    fn identifier(&self, attribute: &str, noun: &str, name: Option<&str>, of_type: &Type) -> Value {
        let (maker, label) = (self.maker.part("id"), placeholder::qualified(noun, attribute));
        let (token, mut text) = (maker.token(), maker.text(&label, &self.used.member(attribute)));
        if attribute == "arn" && !noun.contains("role") {
            // IAM refuses a policy that names an object of its own by an unknown kind, so the ARN must not be IAM's.
            let (account, service) = (maker.account(), words(self.type_name).next().unwrap_or_default());
            let start = if service == "iam" { "iam:".to_owned() } else { format!("{service}:{}", maker.region()) };
            text = text.replace(&format!(":iam::{account}:role/"), &format!(":{start}:{account}:{noun}/"));
        }
        // Two resources that are accounts themselves must not share an id.
        if text == maker.account() {
            text = maker.other_account();
        }
        let text = name.map_or(text.clone(), |name| text.replace(&token, name));
        match of_type {
            Type::Text => text.into(),
            Type::Dynamic if self.used.member(attribute).sort <= Sort::Text => values::dynamic(&text.into()),
            other => made(other, &label, &self.used.member(attribute), &maker, 0),
        }
    }

    fn fill_block(&self, state: &mut Value, block: &Block, used: &Shape, owner: &str, maker: &Maker) {
        let Value::Map(entries) = values::without_type_mut(state) else { return };
        for (key, value) in entries {
            let Some((key, member)) = key.as_str().and_then(|key| block.get_key_value(key)) else { continue };
            let (label, shape, maker) = (placeholder::qualified(owner, key), used.member(key), maker.part(key));
            let is_used = used.fields.contains_key(key);
            // The older SDK shows the results of a look-up, and some of a resource's, as blocks.
            let lacks_block = member.is_block && is_used && value.as_array().is_some_and(Vec::is_empty);
            if lacks_block && self.blanks == Blanks::Result && !member.of_type.has_dynamic() {
                *value = made(&member.of_type, &label, &shape, &maker, 0);
            } else if !self.is_blank(value, member.is_computed) {
                self.fill_within(value, &member.of_type, &shape, key, &maker);
            } else if is_used || !member.is_configurable || self.blanks == Blanks::Result {
                *value = made(&member.of_type, &label, &shape, &maker, 0);
            } else if self.blanks == Blanks::Unknown {
                // A made-up value for an argument may be one that the provider refuses in its next plan.
                *value = zero(&member.of_type);
            }
        }
    }

    fn fill_within(&self, value: &mut Value, of_type: &Type, used: &Shape, name: &str, maker: &Maker) {
        match (of_type, values::without_type_mut(value)) {
            (_, unknown @ Value::Ext(..)) if self.blanks == Blanks::Unknown => {
                *unknown = made(of_type, name, used, maker, 0)
            }
            (Type::Object(block), object) => self.fill_block(object, block, used, name, maker),
            (Type::List(element), Value::Array(items)) => {
                for (position, item) in items.iter_mut().enumerate() {
                    self.fill_within(item, element, &used.any_element(), name, &maker.element(position));
                }
            }
            (Type::Map(element), Value::Map(entries)) => {
                for (position, (_, item)) in entries.iter_mut().enumerate() {
                    self.fill_within(item, element, &used.any_member(), name, &maker.element(position));
                }
            }
            // Its type is not in the schema, and null fits every type.
            (Type::Dynamic, inner) if self.blanks == Blanks::Unknown => values::forget_unknown(inner),
            _ => {}
        }
    }
}

/// A value of this type for something with this name and these uses.
fn made(of_type: &Type, name: &str, used: &Shape, maker: &Maker, depth: usize) -> Value {
    match of_type {
        Type::Text if matches!(used.sort, Sort::Number | Sort::Bool) => maker.value(name, used).to_string().into(),
        Type::Text => maker.text(name, used).into(),
        Type::Number => placeholder::number(name).into(),
        Type::Bool => false.into(),
        Type::List(_) if depth >= MAX_UNUSED_DEPTH && used.sort == Sort::Unknown => zero(of_type),
        Type::List(element) => {
            let one =
                |at| made(element, placeholder::singular(name), &used.any_element(), &maker.element(at), depth + 1);
            Value::Array((0..placeholder::length_of(name, used)).map(one).collect())
        }
        Type::Map(element) => {
            let mut keys: Vec<String> = used.fields.keys().cloned().collect();
            if keys.is_empty() && used.element.is_some() {
                keys.push(maker.token());
            }
            let entry = |key: &String| {
                (key.as_str().into(), made(element, key, &used.member(key), &maker.part(key), depth + 1))
            };
            Value::Map(keys.iter().map(entry).collect())
        }
        Type::Tuple(types) => {
            let one = |(at, own)| made(own, name, &used.any_element(), &maker.element(at), depth + 1);
            Value::Array(types.iter().enumerate().map(one).collect())
        }
        Type::Object(block) => {
            let mut entries = Vec::new();
            for (key, member) in block {
                let label = placeholder::qualified(name, key);
                entries.push((
                    key.as_str().into(),
                    made(&member.of_type, &label, &used.member(key), &maker.part(key), depth),
                ));
            }
            Value::Map(entries)
        }
        Type::Dynamic => values::dynamic(&maker.value(name, used)),
    }
}

/// What the older SDK keeps for an argument that is not set. With null there, it would plan the argument anew.
fn zero(of_type: &Type) -> Value {
    match of_type {
        Type::Text => "".into(),
        Type::Number => 0.into(),
        Type::Bool => false.into(),
        Type::List(_) => Value::Array(Vec::new()),
        Type::Map(_) => Value::Map(Vec::new()),
        Type::Tuple(_) | Type::Object(_) | Type::Dynamic => Value::Nil,
    }
}

/// A state that has nothing set.
pub(crate) fn skeleton(block: &Block) -> Value {
    let entry = |(name, member): (&String, &crate::schema::SchemaMember)| {
        let is_a_list = member.is_block && !member.of_type.has_dynamic();
        (name.as_str().into(), if is_a_list { zero(&member.of_type) } else { Value::Nil })
    };
    Value::Map(block.iter().map(entry).collect())
}
