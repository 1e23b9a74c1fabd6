//! Gives computed attributes the forms that the table of types has for them, such as that of an Azure id.

use applyrace_model::placeholder::{APPLIER_ID, Maker, TENANT_ID};
use applyrace_model::resource_types::{Mode, NAMESPACE_TYPES, naming_arguments};
use applyrace_model::type_table;
use rmpv::Value;

use crate::schema::{Block, Type};
use crate::values;

/// One resource or look-up, whose other blanks have been filled.
pub(super) struct Forms<'a> {
    pub(super) mode: Mode,
    pub(super) type_name: &'a str,
    pub(super) block: &'a Block,
    /// The states whose values are real: the one that had the blanks, the configuration and the prior state.
    pub(super) given: Vec<&'a Value>,
    /// The provider's settings.
    pub(super) settings: &'a Value,
    pub(super) maker: &'a Maker,
}

impl Forms<'_> {
    fn given(&self, attribute: &str) -> Option<&str> {
        self.given.iter().find_map(|state| values::text(&state[attribute]))
    }

    fn word(&self, name: &str, filled: &Value) -> String {
        let own_name = || {
            let key = type_table::row(self.type_name).and_then(|row| row.key.last().cloned());
            key.into_iter().chain(naming_arguments(self.type_name)).find_map(|argument| self.given(&argument))
        };
        let found = match name {
            "uuid" => return self.maker.uuid(),
            "hex" => return self.maker.uuid().replace('-', ""),
            "applier" => Some(APPLIER_ID),
            "tenant" => Some(TENANT_ID),
            "name" => {
                self.given(name).or_else(own_name).or(values::text(&filled[name])).and_then(|it| it.rsplit('/').next())
            }
            _ => self.given(name).or(values::text(&self.settings[name])),
        };
        found.map_or_else(|| self.maker.part("id").token(), str::to_owned)
    }

    /// Puts a value of the right form in the place of each that has been made up. The last form that fits counts.
    pub(super) fn apply(&self, filled: &mut Value) {
        // A namespace's id is its name, and other resources often take their namespace from it.
        if NAMESPACE_TYPES.contains(&self.type_name)
            && let Some(name) = self.given.iter().find_map(|state| values::text(&state["metadata"][0]["name"]))
        {
            values::set(filled, "id", name.into());
        }
        for (attribute, form) in type_table::forms_of(self.type_name, self.mode) {
            let Some(member) = self.block.get(attribute).filter(|_| self.given(attribute).is_none()) else { continue };
            // A resource's argument that is not computed has to stay unset.
            if filled[attribute.as_str()].is_nil() && self.mode == Mode::Managed && !member.is_computed {
                continue;
            }
            let parts = form.split(['{', '}']);
            let mut required = parts.clone().skip(1).step_by(2).filter_map(|word| word.strip_suffix('?'));
            if required.any(|word| self.given(word).is_none()) {
                continue;
            }
            let mut text = String::new();
            for (position, part) in parts.enumerate() {
                text +=
                    &if position % 2 == 0 { part.to_owned() } else { self.word(part.trim_end_matches('?'), filled) };
            }
            match member.of_type {
                Type::Text => values::set(filled, attribute, text.into()),
                Type::Dynamic => values::set(filled, attribute, values::dynamic(&text.into())),
                _ => {}
            }
        }
    }
}
