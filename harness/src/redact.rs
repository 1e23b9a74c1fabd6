//! Keeps Secret values and tokens out of every text that leaves the harness.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use regex::Regex;
use serde_json::Value;

use crate::json::{entries, items, text};
use crate::server::{Target, known};

pub(crate) const HIDDEN: &str = "(hidden)";
/// Hiding every `1` or `a` would garble a message, and show the value by what is missing.
const SHORTEST: usize = 3;

/// The server quotes UIDs in its errors, and they differ between two runs with one seed.
static UID: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").ok());

#[derive(Default)]
pub(crate) struct Redactor {
    /// The longest first, since one may hold another.
    secrets: BTreeSet<(std::cmp::Reverse<usize>, String)>,
}

impl Redactor {
    /// Takes note of the values, if this is a Secret or a patch of one.
    pub(crate) fn learn(&mut self, target: &Target, body: &Value) {
        // Helm writes a new record of the whole release each time, and no message quotes one.
        if !target.is(&known::SECRET) || target.name().starts_with("sh.helm.release.") {
            return;
        }
        let patched = items(body)
            .iter()
            .filter(|operation| text(&operation["path"]).starts_with("/data"))
            .map(|operation| &operation["value"]);
        for value in [&body["data"], &body["stringData"]].into_iter().chain(patched) {
            self.hide_all(value);
        }
    }

    /// `marks` is shaped like `value`, with `true` where Terraform calls it sensitive.
    pub(crate) fn hide_marked(&mut self, value: &Value, marks: &Value) {
        if *marks == true {
            self.hide_all(value);
        }
        entries(marks).for_each(|(key, marks)| self.hide_marked(&value[key], marks));
        items(marks).iter().enumerate().for_each(|(index, marks)| self.hide_marked(&value[index], marks));
    }

    /// The same for a state file, which has the values that an apply made up, such as a random password.
    pub(crate) fn learn_state(&mut self, state: &Value) {
        for instance in items(&state["resources"]).iter().flat_map(|resource| items(&resource["instances"])) {
            for path in items(&instance["sensitive_attributes"]) {
                self.hide_all(items(path).iter().fold(&instance["attributes"], |value, part| {
                    let key = if part["type"] == "index" { &part["value"]["value"] } else { &part["value"] };
                    key.as_u64().map_or(&value[text(key)], |index| &value[index as usize])
                }));
            }
        }
    }

    /// The server quotes a value of the wrong shape too.
    fn hide_all(&mut self, value: &Value) {
        let plain = if value.is_number() { value.to_string() } else { text(value).to_owned() };
        self.hide(&plain);
        self.hide(
            &BASE64_STANDARD.decode(&plain).ok().and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or_default(),
        );
        entries(value).map(|(_, inner)| inner).chain(items(value)).for_each(|inner| self.hide_all(inner));
    }

    pub(crate) fn hide(&mut self, secret: &str) {
        if secret.trim().len() >= SHORTEST {
            let quoted = Value::from(secret).to_string();
            let forms = [secret.trim().to_owned(), quoted.trim_matches('"').to_owned(), BASE64_STANDARD.encode(secret)];
            self.secrets.extend(forms.map(|form| (std::cmp::Reverse(form.len()), form)));
        }
    }

    pub(crate) fn clean(&self, text: &str) -> String {
        let text = self.secrets.iter().fold(text.to_owned(), |text, (_, secret)| text.replace(secret, HIDDEN));
        UID.as_ref().map_or(text.clone(), |uid| uid.replace_all(&text, "UID").into_owned())
    }
}
