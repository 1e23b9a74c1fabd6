//! The arguments of a request, or the fields of a reply, in one form for all of AWS's protocols.

use serde_json::Value;

/// The steps of a path that only say that a list or a map follows.
const CONTAINERS: [&str; 3] = ["member", "item", "entry"];
/// Deeper than this, nothing names an object.
const MAX_DEPTH: usize = 12;

/// One scalar.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Parameter {
    /// The members that lead to it, with no indexes.
    pub(crate) path: Vec<String>,
    pub(crate) value: String,
}

impl Parameter {
    pub(crate) fn new(member: &str, value: &str) -> Self {
        let steps = member.split('.').filter(|step| !CONTAINERS.contains(step) && step.parse::<u32>().is_err());
        Self { path: steps.map(str::to_owned).collect(), value: value.to_owned() }
    }

    /// Whether the client makes it up for each call, so that AWS can tell a retry.
    pub(crate) fn is_a_token(&self) -> bool {
        self.member().ends_with("Token") || self.member() == "CallerReference"
    }

    pub(crate) fn member(&self) -> &str {
        self.path.last().map_or("", String::as_str)
    }
}

pub(crate) fn of_form(form: &[u8]) -> Vec<Parameter> {
    form_urlencoded::parse(form).map(|(name, value)| Parameter::new(&name, &value)).collect()
}

/// The parameters in a JSON or XML body. Any other body has none.
pub(crate) fn of_document(body: &[u8]) -> Vec<Parameter> {
    let mut found = Vec::new();
    if let Ok(json) = serde_json::from_slice(body) {
        add_json(&json, &mut Vec::new(), &mut found);
    } else if let Some(xml) = str::from_utf8(body).ok().and_then(|text| roxmltree::Document::parse(text).ok()) {
        for element in xml.descendants().filter(|node| node.is_element() && node.first_element_child().is_none()) {
            let above = element.ancestors().take_while(|node| node.parent_element().is_some()).take(MAX_DEPTH);
            let mut path: Vec<&str> = above.map(|node| node.tag_name().name()).collect();
            path.reverse();
            found.extend(element.text().map(|text| Parameter::new(&path.join("."), text.trim())));
        }
    }
    found
}

fn add_json(value: &Value, path: &mut Vec<String>, found: &mut Vec<Parameter>) {
    match value {
        Value::Null => {}
        Value::Array(items) => {
            for item in items.iter() {
                add_json(item, path, found);
            }
        }
        Value::Object(members) if path.len() < MAX_DEPTH => {
            for (name, member) in members {
                path.push(name.clone());
                add_json(member, path, found);
                path.pop();
            }
        }
        Value::Object(_) => {}
        scalar => {
            let value = scalar.as_str().map_or_else(|| scalar.to_string(), str::to_owned);
            found.push(Parameter { path: path.clone(), value });
        }
    }
}
