//! Keeps secret values and tokens out of every text that leaves the harness.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use regex::Regex;
use serde_json::Value;

use applyrace_model::json::{entries, items, text};

use crate::search::HIDDEN;

/// Hiding every `1` or `a` would garble a message, and show the value by what is missing.
const SHORTEST: usize = 3;

/// The server quotes UIDs in its errors, and they differ between two runs with one seed.
static UID: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").ok());

/// One secret may hold another.
type LongestFirst = BTreeSet<(Reverse<usize>, String)>;

/// Its clones share what it has learnt.
#[derive(Clone, Default)]
pub(crate) struct Redactor {
    secrets: Rc<RefCell<LongestFirst>>,
    /// Those of them that are names of objects.
    names: Rc<RefCell<LongestFirst>>,
}

impl Redactor {
    pub(crate) fn forget_all(&self) {
        self.secrets.take();
        self.names.take();
    }

    /// The server quotes a value of the wrong shape too.
    pub(crate) fn hide_all(&self, value: &Value) {
        let plain = if value.is_number() { value.to_string() } else { text(value).to_owned() };
        self.hide(&plain);
        self.hide(
            &BASE64_STANDARD.decode(&plain).ok().and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or_default(),
        );
        entries(value).map(|(_, inner)| inner).chain(items(value)).for_each(|inner| self.hide_all(inner));
    }

    pub(crate) fn hide(&self, secret: &str) {
        if secret.trim().len() >= SHORTEST {
            let quoted = Value::from(secret).to_string();
            let forms = [secret.trim().to_owned(), quoted.trim_matches('"').to_owned(), BASE64_STANDARD.encode(secret)];
            self.secrets.borrow_mut().extend(forms.map(|form| (Reverse(form.len()), form)));
        }
    }

    /// If this name of an object is a secret, it is hidden in the names of steps too.
    pub(crate) fn hide_as_name(&self, name: &str) {
        if self.secrets.borrow().iter().any(|(_, secret)| name.contains(secret)) {
            self.names.borrow_mut().insert((Reverse(name.len()), name.to_owned()));
        }
    }

    pub(crate) fn holds_a_secret(&self, text: &str) -> bool {
        self.secrets
            .borrow()
            .iter()
            .any(|(_, secret)| text.contains(secret) || secret.contains(text) && text.len() >= SHORTEST)
    }

    pub(crate) fn has_whole_secret(&self, text: &str) -> bool {
        self.secrets.borrow().iter().any(|(_, secret)| text.contains(secret))
    }

    /// For a text made of names. Another secret may be any common word, and hiding that would tell what it is.
    pub(crate) fn clean_names(&self, text: &str) -> String {
        self.names.borrow().iter().fold(text.to_owned(), |text, (_, name)| text.replace(name, HIDDEN))
    }

    pub(crate) fn clean(&self, text: &str) -> String {
        let text = self.secrets.borrow().iter().fold(text.to_owned(), |text, (_, secret)| text.replace(secret, HIDDEN));
        UID.as_ref().map_or(text.clone(), |uid| uid.replace_all(&text, "UID").into_owned())
    }
}
