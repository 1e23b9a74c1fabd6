//! Which operator owns which finalizer.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::node::{Dialect, YamlNode};
use crate::source::FileSource;
use crate::{Error, Place, typed};

/// One finalizer, and the operator that clears it. With no image and no chart, that operator always runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Operator {
    /// A `*` at its end stands for any text.
    pub finalizer: String,
    /// The end of the image's name, with no tag.
    #[serde(default)]
    pub image: Option<String>,
    /// The name of the chart that installs it.
    #[serde(default)]
    pub chart: Option<String>,
    /// The end of the container's name, where the image or the chart has other uses too.
    #[serde(default)]
    pub container: Option<String>,
    /// Each as `Kind.group`. With none, any kind.
    #[serde(default)]
    pub kinds: Vec<String>,
    /// Whether it puts the finalizer on the objects of those kinds by itself.
    #[serde(default)]
    pub adds: bool,
    /// Then only on those that have all the values of one of these, by JSON pointer. `null` stands for none.
    #[serde(default, rename = "if")]
    pub conditions: Vec<Map<String, Value>>,
}

impl Operator {
    /// Whether it is about objects like this one.
    pub fn covers(&self, object: &Value) -> bool {
        let group = object["apiVersion"].as_str().and_then(|version| version.split_once('/')).unwrap_or_default().0;
        let is_of = |kind: &String| {
            let (name, own_group) = kind.split_once('.').unwrap_or((kind, ""));
            object["kind"] == name && own_group == group
        };
        self.kinds.is_empty() || self.kinds.iter().any(is_of)
    }

    /// Whether it clears this finalizer from this object.
    pub fn clears(&self, finalizer: &str, object: &Value) -> bool {
        let is_own = self.finalizer.strip_suffix('*').is_some_and(|start| finalizer.starts_with(start));
        (is_own || self.finalizer == finalizer) && self.covers(object)
    }

    /// Whether it puts its finalizer on this object.
    pub fn adds_to(&self, object: &Value) -> bool {
        let holds = |values: &Map<String, Value>| {
            values.iter().all(|(pointer, value)| object.pointer(pointer).unwrap_or(&Value::Null) == value)
        };
        self.adds && self.covers(object) && (self.conditions.is_empty() || self.conditions.iter().any(holds))
    }

    /// What to call the operator. `None` if it always runs.
    pub fn name(&self) -> Option<&str> {
        self.chart.as_deref().or(self.image.as_deref())
    }
}

/// The table that ships with applyrace.
pub fn built_in_operators() -> Result<Vec<Operator>, Error> {
    parse(include_str!("../operators.yaml"), &Place::file("built-in:operators.yaml"))
}

/// Reads a user's additions to the table.
pub fn read_operators(path: &Path) -> Result<Vec<Operator>, Error> {
    let source = FileSource::Disk(path.to_owned());
    parse(&source.read(&source.place())?, &source.place())
}

fn parse(text: &str, file: &Place) -> Result<Vec<Operator>, Error> {
    const SHAPE: &str = "write a list, with lines like `- {finalizer: example.com/cleanup, image: my-operator}`";
    let mut operators = Vec::new();
    for document in YamlNode::parse(text, file, Dialect::Scenario)?.iter().filter(|document| !document.is_null()) {
        if !document.to_value().is_array() {
            return Err(document.place.error("this is not a list of operators", SHAPE));
        }
        for node in document.items() {
            let operator: Operator = typed::read(node)?;
            if let Some((cause, help)) = mistake(&operator) {
                return Err(node.place.error(cause, help));
            }
            operators.push(operator);
        }
    }
    Ok(operators)
}

fn mistake(operator: &Operator) -> Option<(&'static str, &'static str)> {
    let has_tag = |image: &String| image.rsplit('/').next().is_some_and(|name| name.contains([':', '@']));
    let is_pointer = |key: &String| key.starts_with('/');
    if operator.adds && (operator.kinds.is_empty() || operator.finalizer.ends_with('*')) {
        Some(("`adds` needs to know what to add, and to what", "give `kinds`, and a finalizer with no `*`"))
    } else if operator.image.as_ref().is_some_and(has_tag) {
        Some(("the image has a tag or a digest", "leave that out, as every version counts"))
    } else if !operator.conditions.iter().flat_map(Map::keys).all(is_pointer) {
        Some(("a key under `if` is not a JSON pointer", "write it like /spec/ingressClassName"))
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_entry_goes_by_kind_and_by_its_conditions() {
        let table = built_in_operators().unwrap();
        let added = |object: Value| -> Vec<&str> {
            table.iter().filter(|it| it.adds_to(&object)).map(|it| it.finalizer.as_str()).collect()
        };
        let ingress = |class| json!({"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "spec": {"ingressClassName": class}});
        assert_eq!(added(ingress("alb")), ["ingress.k8s.aws/resources"]);
        assert!(added(ingress("nginx")).is_empty());
        assert!(
            added(json!({"apiVersion": "example.com/v1", "kind": "Service", "spec": {"type": "LoadBalancer"}}))
                .is_empty()
        );
        assert!(table.iter().any(|it| it.clears("group.ingress.k8s.aws/shop", &ingress("alb"))));
    }

    #[test]
    fn a_mistake_is_shown_with_its_line() {
        for (text, words) in [
            ("\nfinalizer: a", "not a list"),
            ("- {finalizer: a}\n- {finalizer: b, imag: c}", "image"),
            ("\n- {finalizer: a, adds: true}", "`kinds`"),
            ("\n- {finalizer: a, image: 'b:1'}", "tag"),
            ("\n- {finalizer: a, if: [{spec.x: 1}]}", "pointer"),
        ] {
            let error = parse(text, &Place::file("own.yaml")).unwrap_err().to_string();
            assert!(error.contains("own.yaml:2") && error.contains(words), "{error}");
        }
    }
}
