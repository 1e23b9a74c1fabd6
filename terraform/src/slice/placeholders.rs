//! Stand-ins for sensitive text: equal for equal text, different otherwise, and telling nothing else about it.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::schema::is_among;

/// Keys that Kubernetes or EKS gives a meaning to, and which are therefore no secret.
const PUBLIC_KEYS: &str = "mapRoles mapUsers mapAccounts tls.crt tls.key ca.crt .dockerconfigjson .dockercfg \
                           username password ssh-privatekey token namespace";
const ACCOUNT: &str = "000000000000";

/// What a text is used as. A secret that happens to be `default` must not rename that namespace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum TextUsage {
    /// The name of an object, a namespace or a field manager.
    Name,
    /// A key of the user's own map.
    Key,
    Content,
}

#[derive(Default)]
pub(super) struct Placeholders {
    /// What is marked anywhere. One resource may mark a value that another does not, and the two must stay equal.
    secrets: HashMap<TextUsage, HashSet<String>>,
    numbers: HashMap<String, usize>,
    issued: usize,
    /// Once one of aws-auth's lists is sensitive all are replaced, or the entries that they share would differ.
    pub(super) hides_mappings: bool,
}

impl Placeholders {
    pub(super) fn learn(&mut self, usage: TextUsage, text: &str) {
        let is_public = match usage {
            TextUsage::Name => is_among(text, "default kube-system aws-auth"),
            TextUsage::Key => is_among(text, PUBLIC_KEYS) || text.contains("kubernetes.io/"),
            TextUsage::Content => false,
        };
        if !is_public && !text.is_empty() {
            self.secrets.entry(usage).or_default().insert(text.to_owned());
        }
    }

    pub(super) fn is_secret(&self, usage: TextUsage, text: &str) -> bool {
        self.secrets.get(&usage).is_some_and(|secrets| secrets.contains(text))
    }

    /// The same for the same text.
    pub(super) fn number(&mut self, text: &str) -> usize {
        if let Some(&number) = self.numbers.get(text) {
            return number;
        }
        let number = self.fresh();
        self.numbers.insert(text.to_owned(), number);
        number
    }

    /// One that no text has.
    pub(super) fn fresh(&mut self) -> usize {
        self.issued += 1;
        self.issued
    }

    /// Replaces one of aws-auth's lists entry by entry, so that a mapping that the change keeps is still seen as kept.
    pub(super) fn mappings(&mut self, text: &str) -> String {
        let number = self.number(text);
        match serde_saphyr::from_str::<Value>(text) {
            Ok(list @ Value::Array(_)) => format!("{}\n# {}\n", self.mapping("", &list), word(number)),
            _ => word(number),
        }
    }

    fn mapping(&mut self, key: &str, value: &Value) -> Value {
        match value {
            Value::Array(items) => items.iter().map(|item| self.mapping(key, item)).collect(),
            Value::Object(entry) => {
                let known =
                    entry.iter().filter(|(key, _)| is_among(&key.to_lowercase(), "rolearn userarn username groups"));
                known.map(|(key, value)| (key.clone(), self.mapping(&key.to_lowercase(), value))).collect()
            }
            Value::String(text) if is_built_in(text) => value.clone(),
            _ => {
                let number = self.number(&value.as_str().map_or_else(|| value.to_string(), str::to_owned));
                match key {
                    "rolearn" => arn("role", number).into(),
                    "userarn" => arn("user", number).into(),
                    "" => format!("{number:012}").into(),
                    _ => word(number).into(),
                }
            }
        }
    }

    /// For a list that is known only after the apply: the entries that it had, and one more.
    pub(super) fn unknown_mappings(&mut self, key: &str, earlier: Option<&str>) -> String {
        let mut entries: Vec<Value> = earlier.and_then(|text| serde_saphyr::from_str(text).ok()).unwrap_or_default();
        let number = self.fresh();
        entries.push(match key {
            "mapRoles" => json!({ "rolearn": arn("role", number), "username": word(number), "groups": [] }),
            "mapUsers" => json!({ "userarn": arn("user", number), "username": word(number), "groups": [] }),
            _ => format!("{number:012}").into(),
        });
        Value::Array(entries).to_string()
    }
}

pub(super) fn is_mapping_list(key: &str) -> bool {
    is_among(key, "mapRoles mapUsers mapAccounts")
}

fn is_built_in(name: &str) -> bool {
    const NAMES: &str = "system:masters system:nodes system:bootstrappers system:node-proxier \
                         system:node:{{EC2PrivateDNSName}} system:node:{{SessionName}}";
    is_among(name, NAMES)
}

/// Valid as a name, a host, a label's key or value, and an image.
pub(super) fn word(number: usize) -> String {
    format!("placeholder-{number}")
}

fn arn(kind: &str, number: usize) -> String {
    format!("arn:aws:iam::{ACCOUNT}:{kind}/{}", word(number))
}
