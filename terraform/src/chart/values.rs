//! A release's values, with something in place of each that is unknown or must not be shown.

use serde_json::{Value, json};

use crate::object::marked::Attribute;
use crate::plan::{Change, Side};

const MADE_UP: &str = "made-up";

/// What stands for a value that cannot be used as it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SecretFilling {
    /// Nothing secret, so that it can be saved and shown.
    Open,
    /// The real value of a sensitive one, and for an unknown one the opposite of what `Open` has. If the chart
    /// renders alike with both, they do not decide its objects.
    Contrast,
}

#[derive(Default)]
pub(super) struct Values {
    pub(super) documents: Vec<String>,
    pub(super) settings: Vec<HelmSetting>,
    /// Whether one was filled in.
    pub(super) has_gaps: bool,
    /// Whether not even the names of some are known.
    pub(super) has_unknown_names: bool,
}

pub(super) struct HelmSetting {
    pub(super) name: String,
    pub(super) value: String,
    /// `auto`, `string` or `literal`.
    pub(super) form: String,
    pub(super) is_secret: bool,
}

impl Values {
    pub(super) fn of(change: &Change, side: Side, filling: SecretFilling) -> Self {
        let mut values = Self::default();
        let reuses = side == Side::After && change.after["reuse_values"] == true;
        for side in reuses.then_some(Side::Before).into_iter().chain([side]) {
            values.add(Attribute::of(change, side), filling);
        }
        values
    }

    fn add(&mut self, release: Attribute, filling: SecretFilling) {
        let mut entries = |name| {
            let entries = release.get(name).items().ok().map(Vec::from_iter);
            self.has_unknown_names |= entries.is_none();
            entries.unwrap_or_default()
        };
        let (documents, lists) = (entries("values"), entries("set_list"));
        let settings = [(entries("set"), false), (lists, false), (entries("set_sensitive"), true)];
        // Write-only values are in no plan.
        self.has_unknown_names |= !release.get("set_wo_revision").value.is_null();
        for document in documents {
            self.has_unknown_names |= document.is_unknown();
            self.has_gaps |= document.is_sensitive();
            if filling == SecretFilling::Contrast || !document.is_sensitive() {
                self.documents.extend(document.value.as_str().map(str::to_owned));
            }
        }
        for (entry, is_secret) in
            settings.into_iter().flat_map(|(all, is_secret)| all.into_iter().map(move |it| (it, is_secret)))
        {
            let Ok(name) = entry.get("name").required() else {
                self.has_unknown_names = true;
                continue;
            };
            let given = entry.get("value");
            let parts: Vec<Attribute> = given.items().into_iter().flatten().chain([given]).collect();
            let is_secret = is_secret || parts.iter().any(|part| part.is_sensitive());
            let is_unknown = parts.iter().any(|part| part.is_unknown());
            self.has_gaps |= is_secret || is_unknown;
            let value = match (filling, given.value) {
                (SecretFilling::Open, Value::Array(_)) if is_secret || is_unknown => format!("{{{MADE_UP}}}"),
                (SecretFilling::Open, _) if is_secret || is_unknown => MADE_UP.to_owned(),
                (SecretFilling::Contrast, _) if is_unknown => "false".to_owned(),
                (_, Value::Array(items)) => {
                    format!("{{{}}}", items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(","))
                }
                (_, value) => value.as_str().unwrap_or_default().to_owned(),
            };
            let form = entry.get("type").required().unwrap_or("auto").to_owned();
            let is_secret =
                is_secret && filling == SecretFilling::Contrast && !["true", "false"].contains(&value.as_str());
            self.settings.push(HelmSetting { name: name.to_owned(), value, form, is_secret });
        }
    }

    /// As a `helm_release` takes them.
    pub(super) fn arguments(&self) -> Value {
        let settings = self.settings.iter().map(|it| json!({"name": it.name, "value": it.value, "type": it.form}));
        json!({"values": self.documents, "set": Value::from_iter(settings)})
    }
}
