//! Keeps secret values and tokens out of every text that leaves the harness.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::LazyLock;

use applyrace_model::{HIDDEN, InconclusiveReason, Secrets};
use regex::Regex;
use serde_json::Value;

/// The server quotes UIDs in its errors, and they differ between two runs with one seed.
static UID: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").ok());

/// One name may hold another.
type LongestFirst = BTreeSet<(Reverse<usize>, String)>;

/// Its clones share what it has learnt.
#[derive(Clone, Default)]
pub struct Redactor {
    secrets: Rc<RefCell<Secrets>>,
    /// The secrets that are names of objects.
    names: Rc<RefCell<LongestFirst>>,
}

impl Redactor {
    /// Forgets every secret.
    pub fn forget_all(&self) {
        self.secrets.take();
        self.names.take();
    }

    /// The server quotes a value of the wrong shape too.
    pub fn hide_all(&self, value: &Value) {
        self.secrets.borrow_mut().add_all(value);
    }

    /// Hides this value from now on.
    pub fn hide(&self, secret: &str) {
        self.secrets.borrow_mut().add(secret);
    }

    /// Hides all of these from now on.
    pub fn hide_these(&self, secrets: &Secrets) {
        self.secrets.borrow_mut().extend(secrets);
    }

    /// If this name of an object is a secret, it is hidden in the names of steps too.
    pub fn hide_as_name(&self, name: &str) {
        if self.has_whole_secret(name) {
            self.names.borrow_mut().insert((Reverse(name.len()), name.to_owned()));
        }
    }

    /// Whether the text holds a secret, or a part of one.
    pub fn holds_a_secret(&self, text: &str) -> bool {
        self.has_whole_secret(text) || self.secrets.borrow().have_part(text)
    }

    /// Whether the text holds the whole of a secret.
    pub fn has_whole_secret(&self, text: &str) -> bool {
        self.secrets.borrow().are_in(text)
    }

    /// For a text made of names. Another secret may be any common word, and hiding that would tell what it is.
    pub fn clean_names(&self, text: &str) -> String {
        self.names.borrow().iter().fold(text.to_owned(), |text, (_, name)| text.replace(name, HIDDEN))
    }

    /// The reason with no secret in its words.
    pub fn clean_reason(&self, reason: &InconclusiveReason) -> InconclusiveReason {
        reason.reworded(|words| self.clean(words))
    }

    /// The text without its secrets and UIDs.
    pub fn clean(&self, text: &str) -> String {
        let text = self.secrets.borrow().clean(text);
        UID.as_ref().map_or(text.clone(), |uid| uid.replace_all(&text, "UID").into_owned())
    }
}
