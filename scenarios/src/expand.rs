//! Fills in `${parameters}` and multiplies entries that ask for `copies`.

use indexmap::IndexMap;
use serde_json::Value;

use crate::node::{YamlNode, YamlShape};
use crate::{Error, Place, did_you_mean};

const MAX_COPIES: u64 = 1000;
const MAX_VALUES: usize = 500_000;
const MAX_TEXT_BYTES: usize = 32 << 20;
/// The maps whose entries may have `copies`. In a manifest the word is just a word.
const COPYABLE: [&str; 5] = ["actors", "standIns", "operations", "identities", "invariants"];
const COPY_NUMBER: &str = "n";

pub(crate) struct Expander {
    params: IndexMap<String, Value>,
    values: usize,
    text_bytes: usize,
}

impl Expander {
    pub(crate) fn new(params: IndexMap<String, Value>) -> Self {
        Self { params, values: 0, text_bytes: 0 }
    }

    pub(crate) fn expand(&mut self, node: &YamlNode) -> Result<YamlNode, Error> {
        self.under("", node)
    }

    fn under(&mut self, key: &str, node: &YamlNode) -> Result<YamlNode, Error> {
        self.values += 1;
        if self.values > MAX_VALUES {
            return Err(too_large(&node.place));
        }
        let shape = match &node.shape {
            YamlShape::Scalar(Value::String(text)) => YamlShape::Scalar(self.fill(text, &node.place)?),
            YamlShape::Scalar(value) => YamlShape::Scalar(value.clone()),
            YamlShape::List(items) => {
                YamlShape::List(items.iter().map(|item| self.expand(item)).collect::<Result<_, _>>()?)
            }
            YamlShape::Map(entries) => {
                let mut expanded = IndexMap::new();
                for (name, child) in entries {
                    if COPYABLE.contains(&key) && child.get("copies").is_some() {
                        self.copy(name, child.clone(), &mut expanded)?;
                    } else {
                        self.insert(name, child, &mut expanded)?;
                    }
                }
                YamlShape::Map(expanded)
            }
        };
        Ok(YamlNode { place: node.place.clone(), shape })
    }

    fn copy(&mut self, name: &str, mut node: YamlNode, into: &mut IndexMap<String, YamlNode>) -> Result<(), Error> {
        let copies = self.expand(&node.take("copies").unwrap_or_default())?;
        let Some(count) = copies.to_value().as_u64().filter(|count| (1..=MAX_COPIES).contains(count)) else {
            return Err(copies.place.error(
                format!("cannot make {} copies", copies.to_value()),
                format!("give a whole number from 1 to {MAX_COPIES}"),
            ));
        };
        let outer = self.params.clone();
        for number in 1..=count {
            self.params.insert(COPY_NUMBER.to_owned(), number.into());
            self.insert(name, &node, into)?;
        }
        self.params = outer;
        Ok(())
    }

    fn insert(&mut self, name: &str, node: &YamlNode, into: &mut IndexMap<String, YamlNode>) -> Result<(), Error> {
        let filled = text_of(&self.fill(name, &node.place)?);
        if into.contains_key(&filled) {
            return Err(node
                .place
                .error(format!("two entries are named `{filled}`"), "with `copies`, put ${n} in the name"));
        }
        into.insert(filled, self.under(name, node)?);
        Ok(())
    }

    /// A text that is just one parameter keeps that parameter's type.
    fn fill(&mut self, text: &str, place: &Place) -> Result<Value, Error> {
        let mut filled = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once("${") {
            if let Some(before) = before.strip_suffix('$') {
                filled.extend([before, "${"]);
                rest = after;
                continue;
            }
            let (name, after) = after
                .split_once('}')
                .ok_or_else(|| place.error("`${` is never closed", "close it with }, or write $${ for a plain ${"))?;
            let value = self.params.get(name).ok_or_else(|| {
                let help = format!("{} (write $${{ for a plain ${{)", did_you_mean(name, self.params.keys()));
                place.error(format!("unknown parameter `{name}`"), help)
            })?;
            if text.len() == name.len() + "${}".len() && !value.is_string() {
                return Ok(value.clone());
            }
            filled.extend([before, &text_of(value)]);
            if self.text_bytes + filled.len() > MAX_TEXT_BYTES {
                return Err(too_large(place));
            }
            rest = after;
        }
        filled += rest;
        self.text_bytes += filled.len();
        if self.text_bytes > MAX_TEXT_BYTES { Err(too_large(place)) } else { Ok(filled.into()) }
    }
}

fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn too_large(place: &Place) -> Error {
    place.error(
        "with copies and parameters filled in, this is over the limit of 500,000 values or 32 MiB",
        "ask for fewer copies",
    )
}
