//! The table of Kubernetes's own kinds, and look-ups in the kinds that a server has.

use std::sync::{Arc, LazyLock};

use serde_json::Value;

use crate::Kind;
use crate::error::nearest;
use crate::json::text;

/// The kinds of the pinned API server, so that files and plans can be checked with no cluster.
pub static BUILT_IN: LazyLock<Kinds> = LazyLock::new(|| table(&[]));
/// Those that only older servers have, and that a plan may still name.
pub(crate) static REMOVED: LazyLock<Kinds> = LazyLock::new(|| table(&["removed"]));

fn table(marks: &[&str]) -> Kinds {
    let kind_of = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [api_version, name, plural, scope, ref rest @ ..] if rest == marks => {
            Some(Kind::new(api_version, name, plural, scope == "Namespaced"))
        }
        _ => None,
    };
    Kinds(include_str!("kinds.txt").lines().filter(|line| !line.starts_with('#')).filter_map(kind_of).collect())
}

/// What went wrong in naming a kind.
#[derive(Debug)]
pub struct Unresolved {
    /// What is wrong.
    pub cause: String,
    /// The way out.
    pub help: String,
}

/// Kinds, each in one or more versions.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Kinds(Vec<Arc<Kind>>);

impl Kinds {
    /// Adds a kind, unless it is known in that version. The version added first is the preferred one.
    pub fn add(&mut self, kind: Arc<Kind>) {
        if !self.0.iter().any(|known| *known == kind && known.version == kind.version) {
            self.0.push(kind);
        }
    }

    /// In the order in which they were added.
    pub fn iter(&self) -> impl Iterator<Item = &Arc<Kind>> {
        self.0.iter()
    }

    /// The kind in a request's path, in its preferred version.
    pub fn find(&self, group: &str, plural: &str) -> Option<&Arc<Kind>> {
        self.0.iter().find(|kind| kind.plural == plural && kind.group == group)
    }

    /// The kind of a manifest or an owner reference.
    pub fn of_manifest(&self, manifest: &Value) -> Result<&Arc<Kind>, Unresolved> {
        let (api_version, name) = (text(&manifest["apiVersion"]), text(&manifest["kind"]));
        let named = || self.0.iter().filter(|kind| kind.name == name);
        named().find(|kind| kind.api_version() == api_version).ok_or_else(|| match named().next() {
            Some(kind) => Unresolved {
                cause: format!("the server has no {name} in `{api_version}`"),
                help: format!("did you mean `apiVersion: {}`?", kind.api_version()),
            },
            None => self.lacks(name, |kind| kind.name.clone()),
        })
    }

    /// A kind as kubectl takes it: its name or plural in any case, with `.group` if that is needed.
    pub fn of_word(&self, written: &str) -> Result<&Arc<Kind>, Unresolved> {
        let (word, group) = written.split_once('.').map_or((written, None), |(word, group)| (word, Some(group)));
        let mut named = self.0.iter().filter(|kind| {
            group.is_none_or(|group| group == kind.group)
                && [&kind.name, &kind.plural].iter().any(|name| name.eq_ignore_ascii_case(word))
        });
        let kind = named.next().ok_or_else(|| self.lacks(written, |kind| kind.name.to_lowercase()))?;
        if group.is_some() {
            return Ok(kind);
        }
        match named.find(|other| *other != kind && !other.is_built_in()) {
            None => Ok(kind),
            Some(other) => Err(Unresolved {
                cause: format!("`{word}` is a kind in two groups"),
                help: format!("write `{word}.{}` or `{word}.{}`", kind.group, other.group),
            }),
        }
    }

    fn lacks(&self, wrong: &str, spell: impl Fn(&Kind) -> String) -> Unresolved {
        let choices: Vec<String> = self.0.iter().map(|kind| spell(kind)).collect();
        let otherwise = "for a kind of your own, put its CRD in the set-up, or list it under `cloud`";
        Unresolved {
            cause: format!("the server has no kind `{wrong}`"),
            help: match nearest(wrong, &choices) {
                Some(choice) => format!("did you mean `{choice}`? Or, {otherwise}"),
                None => otherwise.to_owned(),
            },
        }
    }
}
