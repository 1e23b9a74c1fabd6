//! From the tree to typed values, with errors that point back into the file.

use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;

use crate::node::YamlNode;
use crate::{Error, did_you_mean};

const SEE_FORMAT: &str = "`applyrace schema` describes every key";

pub(crate) fn read<T: DeserializeOwned>(node: &YamlNode) -> Result<T, Error> {
    serde_path_to_error::deserialize(node.to_value()).map_err(|error| {
        let path: Vec<String> = (error.path().iter())
            .filter_map(|segment| match segment {
                Segment::Seq { index } => Some(index.to_string()),
                Segment::Map { key } => Some(key.clone()),
                Segment::Enum { .. } | Segment::Unknown => None,
            })
            .collect();
        let (cause, help) = explain(node, &path, &error.inner().to_string());
        node.nearest(&path).place.error(cause, help)
    })
}

fn explain(node: &YamlNode, path: &[String], message: &str) -> (String, String) {
    let (key, parent) = path.split_last().map_or(("", path), |(key, parent)| (key.as_str(), parent));
    for (prefix, noun) in [("unknown field", "key"), ("unknown variant", "value")] {
        let mut quoted = message.split('`').skip(1).step_by(2);
        if let (true, Some(wrong)) = (message.starts_with(prefix), quoted.next()) {
            return (format!("unknown {noun} `{wrong}`"), did_you_mean(wrong, quoted));
        }
    }
    if node.nearest(path).is_null() {
        let siblings = node.nearest(parent).entries().map(|(name, _)| name).filter(|name| *name != key);
        let help = format!("give it a value; if it is to remove an inherited entry, {}", did_you_mean(key, siblings));
        return (format!("`{key}` is empty, and there is nothing of that name to remove"), help);
    }
    // This crate's own parsers put the way out on a second line.
    if let Some((cause, help)) = message.rsplit_once('\n') {
        return (cause.to_owned(), help.to_owned());
    }
    let help = if message.ends_with("expected a string") && message.contains("integer") {
        "put text in quotes, and give a duration its unit, like 30s or 5m"
    } else {
        SEE_FORMAT
    };
    let message = message.replace("missing field", "missing key").replace("a sequence", "a list");
    let message =
        message.split_once("expected struct").map_or(message.clone(), |(got, _)| format!("{got}expected a map"));
    (if key.is_empty() { message } else { format!("in `{key}`: {message}") }, help.to_owned())
}
