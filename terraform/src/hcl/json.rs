//! The JSON syntax, in which an object may repeat a key and an array stands for repeated blocks.

use std::fmt;
use std::ops::Range;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Fragment, HclOutline, Item, ItemValue};

const COMMENT: &str = "//";

#[derive(Deserialize, Serialize)]
#[serde(untagged)]
enum Json {
    Object(Members),
    Array(Vec<Json>),
    Scalar(serde_json::Value),
}

struct Members(Vec<(String, Json)>);

pub(super) fn outline(text: &str) -> Result<HclOutline, String> {
    let mut fragments = Vec::new();
    let items = items(&parse(text)?, &mut 0, &mut fragments);
    Ok(HclOutline { items, fragments, calls: Vec::new(), computed_files: Vec::new() })
}

pub(super) fn without(text: &str, extents: &[Range<usize>]) -> Result<String, String> {
    let mut json = parse(text)?;
    remove(&mut json, extents, &mut 0);
    serde_json::to_string_pretty(&json).map_err(|error| error.to_string())
}

fn parse(text: &str) -> Result<Json, String> {
    serde_json::from_str(text).map_err(|error| error.to_string())
}

/// Members are numbered as they end, here and in [`remove`].
fn items(json: &Json, count: &mut usize, fragments: &mut Vec<Fragment>) -> Vec<Item> {
    match json {
        Json::Array(elements) => elements.iter().flat_map(|element| items(element, count, fragments)).collect(),
        Json::Object(Members(members)) => {
            let item = |(name, json): &(String, Json)| {
                let children = items(json, count, fragments);
                *count += 1;
                let extent = *count - 1..*count;
                Item { name: name.clone(), value: value(json), children, line: None, extent, expression: None }
            };
            members.iter().map(item).filter(|item| item.name != COMMENT).collect()
        }
        Json::Scalar(scalar) => {
            // Quoted strings inside an interpolation come out as pieces of their own.
            for piece in scalar.as_str().unwrap_or_default().split(['}', '"']) {
                fragments.push(match piece.split_once("${") {
                    Some((before, _)) => Fragment::Open(before.into()),
                    None => Fragment::Closed(piece.into()),
                });
            }
            Vec::new()
        }
    }
}

fn value(json: &Json) -> ItemValue {
    match json {
        Json::Object(_) | Json::Array(_) => ItemValue::Nested,
        Json::Scalar(serde_json::Value::String(text)) if text.contains("${") => ItemValue::Expression(text.clone()),
        Json::Scalar(serde_json::Value::String(text)) => ItemValue::Literal(text.clone()),
        Json::Scalar(other) => ItemValue::Literal(other.to_string()),
    }
}

fn remove(json: &mut Json, extents: &[Range<usize>], count: &mut usize) {
    match json {
        Json::Array(elements) => {
            for element in elements {
                remove(element, extents, count);
            }
        }
        Json::Object(Members(members)) => members.retain_mut(|(_, json)| {
            remove(json, extents, count);
            *count += 1;
            !extents.iter().any(|extent| extent.end == *count)
        }),
        Json::Scalar(_) => {}
    }
}

impl Serialize for Members {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, json)| (name, json)))
    }
}

impl<'de> Deserialize<'de> for Members {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
